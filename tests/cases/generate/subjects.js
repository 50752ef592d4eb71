// Functions whose branches random input rarely reaches. Every branch is feasible.

function triangle(a, b, c) {
  if (a <= 0 || b <= 0 || c <= 0) return "invalid";
  if (a + b <= c || a + c <= b || b + c <= a) return "flat";
  if (a === b && b === c) return "equilateral";
  if (a === b || b === c || a === c) return "isosceles";
  if (a * a + b * b === c * c) return "right";
  return "scalene";
}

function longestRun(values) {
  let best = 0;
  let length = 0;
  for (let i = 0; i < values.length; i++) {
    if (i > 0 && values[i] === values[i - 1] + 1) length += 1;
    else length = 1;
    if (length > best) best = length;
  }
  if (best >= 4 && values[0] === 1000) return -best;
  return best;
}

function parseVersion(text) {
  if (!text.startsWith("v")) throw new Error("no prefix");
  const parts = text.slice(1).split(".");
  if (parts.length !== 2) throw new Error("two parts expected");
  if (!/^\d+$/.test(parts[0]) || !/^\d+$/.test(parts[1])) throw new Error("digits expected");
  const major = Number(parts[0]);
  const minor = Number(parts[1]);
  if (major === 3 && minor >= 12) return [4, 0];
  return [major, minor];
}

function cardKind(digits) {
  if (digits.length !== 8) return "length";
  let total = 0;
  for (let [i, digit] of digits.entries()) {
    if (digit < 0 || digit > 9) return "digit";
    if (i % 2 === 0) {
      digit *= 2;
      if (digit > 9) digit -= 9;
    }
    total += digit;
  }
  if (total % 10 !== 0) return "checksum";
  if (digits[0] === 3 && digits[1] === 7) return "premium";
  return "plain";
}

function mean(marks) {
  return Math.floor(marks.reduce((sum, mark) => sum + mark, 0) / marks.length);
}

function letter(marks, bonus) {
  if (marks.length === 0) return "-";
  let average = mean(marks);
  if (bonus !== null && 0.25 < bonus && bonus < 0.5) average += 5;
  if (average === 77 && marks.length === 3) return "B+";
  return average >= 90 ? "A" : "C";
}

module.exports = { triangle, longestRun, parseVersion, cardKind, letter };
