/** One mapping of a lane, as addon.rs makes it. runtimes/native/lane.rs says what each method does. */
export interface Lane {
  flags: ArrayBuffer;
  beginTest(name: string): void;
  endTest(name: string, outcome: number): void;
  /** Gives the new lane's path. */
  makeOwn(): string | undefined;
  nextCall(): number;
  trace(call: number, flag: number): void;
}

export interface Addon {
  /** Reads a file without `node:fs`, which tests mock and spy on. Gives nothing if it can't. */
  read(path: string): string | undefined;
  /** Likewise, and does nothing if it can't. */
  append(path: string, text: string): void;
  /** Gives nothing if the run is over. */
  open(path: string, extent: number): Lane | undefined;
}
