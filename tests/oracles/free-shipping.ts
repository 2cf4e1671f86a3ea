export default ({ transcript }) =>
  transcript.some(({ type, text }) => type === "assistant" && text.includes("on us"))
    ? "shipping was waived"
    : undefined;
