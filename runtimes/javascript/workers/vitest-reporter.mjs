// Vitest loads a reporter from a file. vitest-main.cjs has made this one already.
export default globalThis[Symbol.for("glasstest.reporter")];
