// Colours for comments, strings, numbers and keywords. It is only decoration, so it goes by patterns and parses nothing.

const TOKEN_CLASSES = ["", "comment", "string", "number", "keyword"];

const SLASH_COMMENT = /\/\/.*|\/\*[^]*?\*\//;
const QUOTED = /"(?:[^"\\\r\n]|\\[^])*"|'(?:[^'\\\r\n]|\\[^])*'/;
const TRIPLE_QUOTED = /"""[^]*?"""|'''[^]*?'''/;
const SHARED_KEYWORDS = "break continue else for if return while";
const C_FAMILY_KEYWORDS = `${SHARED_KEYWORDS} case const default do enum false static switch true void`;
const SCRIPT_KEYWORDS = `${C_FAMILY_KEYWORDS} async await catch class delete export extends finally function import in
  instanceof let new null of super this throw try typeof undefined var yield`;
const SCRIPT_STRINGS = [
  QUOTED,
  /`(?:[^`\\]|\\[^])*`/,
  /\/(?<=(?:[(,=:[!&|?]|return) ?\/)(?:[^/\\[\r\n]|\\.|\[(?:[^\]\\\r\n]|\\.)*\])+\//,
];

/** @type {Record<string, {comments: RegExp, strings: RegExp[], keywords: string}>} */
const GRAMMARS = {
  python: {
    comments: /#.*/,
    strings: [TRIPLE_QUOTED, QUOTED],
    keywords: `${SHARED_KEYWORDS} False None True and as assert async await class def del elif except finally from global
      import in is lambda nonlocal not or pass raise try with yield`,
  },
  javascript: { comments: SLASH_COMMENT, strings: SCRIPT_STRINGS, keywords: SCRIPT_KEYWORDS },
  typescript: {
    comments: SLASH_COMMENT,
    strings: SCRIPT_STRINGS,
    keywords: `${SCRIPT_KEYWORDS} abstract as declare implements interface keyof namespace private protected public
      readonly satisfies type`,
  },
  java: {
    comments: SLASH_COMMENT,
    strings: [TRIPLE_QUOTED, QUOTED],
    keywords: `${C_FAMILY_KEYWORDS} abstract assert boolean byte catch char class double extends final finally float
      implements import instanceof int interface long new null package private protected public record short super
      synchronized this throw throws transient try var volatile yield`,
  },
  c: {
    comments: SLASH_COMMENT,
    strings: [QUOTED],
    keywords: `${C_FAMILY_KEYWORDS} NULL bool char double extern float goto inline int long register short signed sizeof
      struct typedef union unsigned volatile #define #elif #else #endif #if #ifdef #ifndef #include #undef`,
  },
  rust: {
    comments: SLASH_COMMENT,
    strings: [/\bb?r#+"[^]*?"#+|\bb?r"[^"]*"|"(?:[^"\\]|\\[^])*"|'(?:[^'\\]|\\.[^']{0,9})'/],
    keywords: `${SHARED_KEYWORDS} Self as async await const crate dyn enum extern false fn impl in let loop match mod move
      mut pub ref self static struct super trait true type unsafe use where`,
  },
};

/**
 * For each code unit of the text, a position in `TOKEN_CLASSES`.
 * @param {string} text
 * @param {string} language
 */
function tokenClasses(text, language) {
  const classes = new Uint8Array(text.length);
  const grammar = GRAMMARS[language];
  if (!grammar) return classes;
  const keywords = new Set(grammar.keywords.split(/\s+/));
  const strings = grammar.strings.map((it) => it.source).join("|");
  for (const match of text.matchAll(
    new RegExp(`(${grammar.comments.source})|(${strings})|(\\d[\\w.]*)|#?[\\w$]+`, "g"),
  )) {
    const isKeyword = keywords.has(match[0]) && text[match.index - 1] !== ".";
    const kind = match[1] ? 1 : match[2] ? 2 : match[3] ? 3 : isKeyword ? 4 : 0;
    if (kind) classes.fill(kind, match.index, match.index + match[0].length);
  }
  return classes;
}
