//! Sonar's generic test coverage format.

use std::io::{Result, Write};

use super::lines::LineTable;
use crate::Report;

pub fn write(report: &Report, out: &mut dyn Write) -> Result<()> {
    writeln!(out, "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<coverage version=\"1\">")?;
    super::write_each(&report.files_with_code(), "", out, |file, out| {
        writeln!(out, r#"<file path="{}">"#, super::xml(file.path()))?;
        for line in LineTable::of(&file.result).0 {
            write!(out, r#"<lineToCover lineNumber="{}" covered="{}""#, line.number, line.covered)?;
            if line.branches.feasible() > 0 {
                write!(
                    out,
                    r#" branchesToCover="{}" coveredBranches="{}""#,
                    line.branches.feasible(),
                    line.branches.covered
                )?;
            }
            writeln!(out, "/>")?;
        }
        writeln!(out, "</file>")
    })?;
    writeln!(out, "</coverage>")
}
