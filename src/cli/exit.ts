export const EXIT = { pass: 0, fail: 1, usage: 2, invalid: 3, interrupted: 130 } as const;
