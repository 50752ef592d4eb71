let level = 0;

function setLevel(value) { // g
  level = value; // g
}

function getLevel() { // g
  return level; // g
}

function checked(n) { // j
  if (n < 0) // j
    throw new RangeError(n); // j
}

class Counter { // g h j
  constructor() { // h
    this.total = 0; // h
    this.name = "";
  }

  add(amount) { // h
    this.total += amount; // h
  }

  rename(name) {
    this.name = name;
  }
}

module.exports = { setLevel, getLevel, checked, Counter }; // g h j
