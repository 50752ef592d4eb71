const store = require("./store"); // g
const { Counter, checked: verify } = require("./store"); // h j

function sums(n) { // a b
  let total = 0; // a
  let product = 1; // b >f
  for (let i = 1; i <= n; i++) { // a b
    total += i; // a
    product *= i; // b f
  }
  console.log("a", total); // <a
  console.log("b", product, total); // <b:product f
}

function firstEven(items) { // c
  let found = -1; // c!
  let seen = 0;
  for (const item of items) { // c
    seen++;
    if (item % 2) // c
      continue; // c
    found = item; // c
    break; // c!
  }
  return found; // c
}

function add(items, item) { // d
  items.push(item); // d
}

function lists() { // d
  const left = []; // d
  const right = [];
  const alias = left; // d
  add(left, 1); // d
  add(right, 2);
  alias[0] = 3; // d
  right[0] = 4;
  console.log("d", left); // <d
  left.push(5);
}

function closure() { // e
  let count = 0; // e
  let other = 0;
  [1, 2].forEach((by) => { // e
    count += by; // e
    other += by;
  });
  console.log("e", count); // <e
  count = other;
}

function objects() { // h
  const first = new Counter(); // h
  const second = new Counter();
  first.add(1); // h
  second.add(2);
  first.rename("x");
  console.log("h", first.total); // <h
}

function guarded(n) { // j
  let result = "ok"; // j!
  const unrelated = n + 1;
  try {
    verify(n); // j
  } catch (error) { // j
    result = "bad"; // j
  }
  console.log("j", result); // <j
  return unrelated;
}

function choose(key) { // l
  let x = 1; // l!
  let y = 2;
  switch (key) { // l
    case 0:
      x = 5; // l!
      break; // l!
    case 1:
      x = 6; // l
    default:
      y = 7;
  }
  console.log("l", x); // <l
}

sums(4); // a b
console.log("c", firstEven([1, 4, 6])); // <c
lists(); // d
closure(); // e
store.setLevel(1);
store.setLevel(2); // g
console.log("g", store.getLevel()); // <g
store.setLevel(3);
objects(); // h
guarded(-1); // j
choose(1); // l
