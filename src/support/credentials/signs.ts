/** A shorter value under an innocent name is not searched for in replies, where it would match ordinary words. */
export const MIN_GUESSED_LENGTH = 8;

export const CREDENTIAL_NAME: RegExp =
  /key|token|secret|passw|passphrase|pwd|auth|cookie|credential|signature|^(sig|code|jwt)$/i;
/** These also name plain settings, as in `access=public`, so the value must look like a credential too. */
const DOUBTFUL_NAME = /(^|[._-])(access|pass|pw|pat|bearer|sid|otp|pin|hmac|sas|jwt|licen[cs]e|dsn)$/i;
/** How the keys of well-known services, and JSON web tokens, begin. */
const KNOWN_START = /^(sk[-_]|gh[opsu]_|github_pat_|glpat-|xox[a-z]-|hf_|AIza|A[KS]IA|eyJ)[\w.-]{16,}$/;

/** A UUID, or a long word in which letters and digits are mixed. */
export function looksRandom(text: string): boolean {
  if (text.length < 16 || /[{}\s]/.test(text)) return false;
  const isMixed = (run: string): boolean =>
    (run.match(/\d[a-z]|[a-z]\d|[a-z][A-Z]/g)?.length ?? 0) >= 3 && /\d/.test(run);
  return (
    /[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}/i.test(text) || (text.match(/[a-z\d]{10,}/gi) ?? []).some(isMixed)
  );
}

/** Whether a value is unlike any word, number, address or path, so that it turns up nowhere by chance. */
export function isDistinctive(value: string): boolean {
  if (value.length < MIN_GUESSED_LENGTH || /[{}\s]|^\w+:\/\/|^[.~]*\/.*\/|^[a-z]:\\/i.test(value))
    return false;
  return (/\d/.test(value) && /[a-z]/i.test(value)) || /.{20}|([a-z][A-Z].*){3}/.test(value);
}

/** Whether its name, or its own first letters, say that a value is a credential. */
export const isCredential = (name: string, value: string): boolean =>
  CREDENTIAL_NAME.test(name) ||
  KNOWN_START.test(value) ||
  (DOUBTFUL_NAME.test(name) && (value.length >= MIN_GUESSED_LENGTH || /^(?=.*\d).{4}/.test(value)));
