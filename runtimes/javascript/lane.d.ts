/** One mapping of a lane, as addon.rs makes it. runtimes/native/lane.rs says what each method does. */
export interface Lane {
  flags: ArrayBuffer;
  beginTest(name: string): void;
  endTest(name: string, outcome: number): void;
  /** Gives the new lane's path. */
  makeOwn(): string | undefined;
  nextCall(): number;
  trace(call: number, flag: number): void;
  warn(message: string): void;
}

export interface Addon {
  /** Gives nothing if the run is over. */
  open(path: string, extent: number): Lane | undefined;
}
