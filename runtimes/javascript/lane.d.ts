/** One mapping of a lane, as addon.rs makes it. runtimes/native/lane.rs says what each method does. */
export interface Lane {
  flags: ArrayBuffer;
  /** Where `finish` finds a flag, the number of counts, and the counts. Arguments would cost more. */
  counts: Float64Array;
  finish(): void;
  beginTest(name: string): void;
  endTest(name: string, outcome: number): void;
  enterGroup(name: string): void;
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

  // The rest serve warm workers, and give nothing when they fail. A command's words are joined by null characters, as
  // are its variables.

  /** Gives a blocking socket. */
  connect(path: string): number | undefined;
  /** Gives two that are joined, as JSON. */
  socketPair(): string | undefined;
  /** Waits until the others are asleep. Gives nothing if they aren't, or this Node can't fork. Only on Linux. */
  countIdleThreads(): number | undefined;
  /** Gives the child's id, or 0 in the child. Only on Linux. */
  fork(): number | undefined;
  /** Gives the child's id. It inherits the files, whose numbers are joined by commas. */
  start(words: string, variables: string, files: string): number | undefined;
  /** Runs a command in place of this process. */
  replaceWith(words: string, variables: string): undefined;
  /** Gives a child's status as a shell would, and kills what it has left running. */
  wait(child: number): number | undefined;
  /** At once. */
  exit(status: number): never;
}
