//! What is the same in every language. The sample programs are JavaScript.

mod audit;
mod exchange;
mod gaps;
mod gates;
mod merging;
mod runs;
mod sources;

use crate::support::{Output, Project, assert_fails, assert_says};

const FEES: &str = "\
function fee(age, member) {
  if (age < 18 || member) {
    return 5;
  }
  return 10;
}
function refund(days) {
  return days < 30 ? 100 : 0;
}
module.exports = { fee, refund };
";

/// A test file for [`FEES`], from each test's name and code.
fn tests_of_fees(tests: &[(&str, &str)]) -> String {
    let test = |(name, code): &(&str, &str)| format!("test({}, () => {{ {code}; }});\n", serde_json::json!(name));
    let tests: String = tests.iter().map(test).collect();
    format!("const {{ test }} = require('node:test');\nconst {{ fee, refund }} = require('../src/fees.js');\n{tests}")
}

/// Its tests take both ways through `fee`, but never with a member, and don't call `refund`.
fn fees() -> Project {
    let tests = tests_of_fees(&[("child", "fee(5, false)"), ("adult", "fee(40, false)")]);
    Project::new(&[("src/fees.js", FEES), ("test/fees.js", &tests)])
}

impl Project {
    fn cover_fees(&self, options: &[&str]) -> Output {
        self.glasstest(&[&["cover"], options, &["--", "node", "test/fees.js"]].concat())
    }
}
