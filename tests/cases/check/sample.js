export function overwritten(a) {
  let total = a * 2; // finds overwritten-value total
  total = a + 1;
  return total;
}

export function unused(a) {
  const extra = a + 1; // finds unused-value extra
  var never; // finds unused-value never
  const { taken } = a; // finds unused-value taken
}

export function undefinedUse(a) {
  let sum;
  sum += a; // finds undefined-use sum
  console.log(sum, later); // finds undefined-use later
  let later = a;
  let result;
  if (a > 0) result = later;
  return result + 1; // notes undefined-use result
}

export function unreachable(a) {
  if (false) console.log(a); // finds unreachable-code
  if (a) {
    process.exit(1);
    console.log(a); // finds unreachable-code
  }
  for (;;) if (a()) return;
  console.log(a); // finds unreachable-code
}

async function rejects() {
  throw new Error();
}

export function idioms(a, items) {
  const _ignored = a;
  const { secret, ...rest } = a;
  let result = null;
  if (a) result = rest;
  else result = 2;
  let count = 0;
  items.forEach(() => count++);
  let previous, chain, at = 0;
  for (const item of items) {
    if (previous) previous.next = item;
    previous = item;
  }
  chain = items.join(chain);
  items[at++] = chain;
  // eslint-disable-next-line no-unused-vars
  const quiet = a;
  let compiled = void 0;
  compiled = rejects();
  try {
    compiled.cancel();
  } catch (ignored) {}
  rejects();
  switch (a) {
    case 1:
      return result;
      break;
  }
  return hoisted();
  function hoisted() {}
}

const { Duplex, Readable } = process; // finds unused-value Readable

/**
 * Not for a Readable.
 * @param {Duplex|null} stream
 */
export function minified(stream) {
  let failed = !1;
  failed = stream.read();
  return failed;
}

const topLevel = 1; // finds unused-value topLevel
export const exported = 1;
