// The data that the Rust modules beside this folder write. This file is for the type checker, and is not in the page.

/** @typedef {[start: number, end: number]} TextRange */
/** @typedef {"covered" | "missed" | "infeasible" | "justified"} Status */
/** @typedef {"covered" | "partial" | "missed"} State */
/** @typedef {"passed" | "failed" | "skipped" | "unknown"} Outcome */
/** @typedef {[covered: number, feasible: number, infeasible: number, justified: number]} Tally */

/**
 * @typedef {object} Figures
 * @property {Tally[]} tallies In the order of the project's criteria.
 * @property {number} complexity
 * @property {number} missedComplexity
 */

/**
 * @typedef {object} Project
 * @property {string} name
 * @property {string[]} criteria
 * @property {string | null} mcdcVariant
 * @property {string | null} since The git reference, if only code changed since it counts.
 * @property {string[]} failures Missed gates, and losses against a baseline.
 * @property {string[]} passedGates
 * @property {{id: string, reason: string, state: string}[]} justifications
 * @property {string[]} notices
 * @property {Run[]} runs
 * @property {Partial<Record<Outcome, number>>} outcomes
 * @property {{path: string, figures: Figures}[]} folders
 * @property {{path: string, figures: Figures, changed: boolean, skipped: boolean}[]} files
 * @property {ListedFunction[]} riskiest
 * @property {[path: string, line: number, criterion: string, message: string][]} gaps
 * @property {number} gapCount
 * @property {number} omissionCount
 * @property {Mutation | null} mutation
 */

/** @typedef {Record<"total" | "killed" | "runaway" | "survived" | "unreached" | "pending" | "justified" | "equivalent", number>} Score */
/** @typedef {{language: string, text: string, mutants: Mutant[], skipped: [line: number, reason: string][]}} MutatedFile */

/**
 * @typedef {object} Mutation
 * @property {string} commandLine
 * @property {Score} score
 * @property {{path: string, score: Score, changed: boolean}[]} files
 * @property {[path: string, mutant: Mutant][]} survivors
 * @property {string[] | null} redundantTests
 */

/**
 * @typedef {object} Mutant
 * @property {string} id
 * @property {number} line
 * @property {string} operator
 * @property {"detected" | "survived" | "justified" | "equivalent" | "pending"} state
 * @property {string} change
 * @property {[before: string[], after: string[]]} diff
 * @property {string} reason
 * @property {string[]} tests
 */

/**
 * @typedef {object} Run
 * @property {string} commandLine
 * @property {string} started
 * @property {string | null} commit
 * @property {number} status
 * @property {boolean} interrupted
 * @property {string} version
 * @property {string[]} excluded
 */

/** @typedef {{file: number, index: number, name: string, line: number, figures: Figures}} ListedFunction */
/** @typedef {[name: string, outcome: Outcome]} Test */
/** @typedef {{id: string, range: TextRange, line: number, criterion: string, message: string}} Gap */
/** @typedef {{kind: string, lines: [number, number], reason: string}} Omission */
/** @typedef {[name: string, status: Status, tests: number]} Happening */

/**
 * Sets of tests are given by their position in `tests.sets`.
 * @typedef {object} SourceFile
 * @property {string} language
 * @property {string} text
 * @property {[line: number, state: State, tests: number][]} lines
 * @property {[range: TextRange, ran: boolean][]} marks
 * @property {Gap[]} gaps
 * @property {{name: string, line: number, members: number[], figures: Figures}[]} classes
 * @property {SourceFunction[]} functions
 * @property {Decision[]} decisions
 * @property {{line: number, visits: Happening[]}[]} loops
 * @property {Definition[]} definitions
 * @property {Omission[]} omissions
 * @property {{testers: number[], sets: string[]}} tests
 */

/**
 * @typedef {object} SourceFunction
 * @property {string} name
 * @property {number} line
 * @property {TextRange} range
 * @property {TextRange} head
 * @property {Figures} figures
 * @property {number} tests
 * @property {[role: string, line: number, text: string, reached: boolean | null][]} nodes
 * @property {FlowEdge[]} edges
 */

/** @typedef {[from: number, to: number, label: string | null, counts: boolean, taken: boolean | null]} FlowEdge */

/**
 * @typedef {object} Decision
 * @property {TextRange} range
 * @property {number} line
 * @property {Happening[]} outcomes
 * @property {Condition[]} conditions
 * @property {[values: Happening, result: boolean][]} evaluations
 */

/**
 * @typedef {object} Condition
 * @property {TextRange} range
 * @property {[wasFalse: boolean, wasTrue: boolean]} was
 * @property {Status | null} mcdc
 * @property {[number, number] | null} pair
 * @property {number | null} completing
 */

/**
 * @typedef {object} Definition
 * @property {string} variable
 * @property {number} function
 * @property {TextRange} range
 * @property {number} line
 * @property {boolean} isParameter
 * @property {[range: TextRange, line: number, pair: Happening][]} uses
 */

/** @typedef {Record<string, string | number>} Place What the part of the address after `#` says. */

/**
 * What the page is showing.
 * @typedef {object} View
 * @property {string} title
 * @property {HTMLElement} element
 * @property {Place} [parent] Where "up" leads.
 * @property {(place: URLSearchParams) => boolean} [moveTo] Shows a place within the view; false if it is elsewhere.
 * @property {Record<string, () => void>} [keys]
 */
