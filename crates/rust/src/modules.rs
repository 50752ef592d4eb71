//! Files that are not part of the program because of how their modules are declared: `#[cfg(test)] mod tests;`.

use std::path::{Component, Path, PathBuf};

use ra_ap_syntax::ast::{self, AstNode, AstToken, HasName};
use ra_ap_syntax::{SourceFile, SyntaxKind, SyntaxNode, T};
use serde::{Deserialize, Serialize};

use crate::cfg::{Cfg, Standing};
use crate::syntax;

/// A module's file and folder, named without `.rs`, relative to the project.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct SetApart {
    stem: PathBuf,
    pub standing: Standing,
}

impl SetApart {
    pub fn holds(&self, path: &str) -> bool {
        Path::new(path).starts_with(&self.stem) || Path::new(path).with_extension("") == self.stem
    }
}

/// The strongest reason that any declaration gives to set a file apart.
pub fn standing_of<'a>(path: &str, modules: impl IntoIterator<Item = &'a SetApart>) -> Standing {
    modules.into_iter().filter(|it| it.holds(path)).map(|it| it.standing.clone()).max().unwrap_or(Standing::Built)
}

pub fn is_build_script(path: &str) -> bool {
    Path::new(path).ends_with("build.rs") && !path.split('/').any(|folder| folder == "src")
}

/// The modules that the file at `path` declares without a body, and that are not certainly built.
pub fn set_apart(path: &str, file: &SourceFile, is_root: bool, cfg: &Cfg) -> Vec<SetApart> {
    let (path, mut found) = (Path::new(path), Vec::new());
    let beside = path.parent().unwrap_or(path);
    let owns_folder = is_root || ["mod.rs", "lib.rs", "main.rs"].iter().any(|name| path.ends_with(name));
    let folder = if owns_folder { beside.into() } else { path.with_extension("") };
    Search { cfg, found: &mut found }.items(file.syntax(), &folder, beside, cfg.standing(file.syntax()));
    found
}

struct Search<'a> {
    cfg: &'a Cfg,
    found: &'a mut Vec<SetApart>,
}

impl Search<'_> {
    /// Modules are looked for in `folder`, and `#[path]` starts from `base`.
    fn items(&mut self, list: &SyntaxNode, folder: &Path, base: &Path, outer: Standing) {
        for node in list.children().filter(|it| matches!(it.kind(), SyntaxKind::MODULE | SyntaxKind::MACRO_CALL)) {
            let standing = self.cfg.standing(&node).max(outer.clone());
            let Some((module, name)) = ast::Module::cast(node.clone()).and_then(|it| Some((it.clone(), it.name()?)))
            else {
                self.macro_call(&node, folder, standing);
                continue;
            };
            let named = self.path_attribute(&node).map(|path| base.join(path));
            let place = normalised(&named.unwrap_or_else(|| folder.join(syntax::plain_name(name.text()))));
            match module.item_list() {
                Some(items) => self.items(items.syntax(), &place, &place, standing),
                None if standing == Standing::Built => {}
                None => {
                    let has_folder = place.ends_with("mod.rs") && place.parent() != Some(base);
                    let stem =
                        place.parent().filter(|_| has_folder).map_or_else(|| place.with_extension(""), Into::into);
                    self.found.push(SetApart { stem, standing });
                }
            }
        }
    }

    /// A macro such as `cfg_if!` may drop the modules in it. That is believed only of files that the compiler never read.
    fn macro_call(&mut self, call: &SyntaxNode, folder: &Path, standing: Standing) {
        let tokens: Vec<_> = syntax::code_tokens(call).collect();
        for declaration in tokens.windows(3).filter(|it| it[0].kind() == T![mod] && it[2].kind() == T![;]) {
            let standing = standing.clone().max(Standing::LeftOut("a macro".into()));
            self.found.push(SetApart { stem: folder.join(syntax::plain_name(declaration[1].text())), standing });
        }
    }

    fn path_attribute(&self, module: &SyntaxNode) -> Option<String> {
        let is_path = |it: &ast::Meta| it.simple_name().is_some_and(|name| name == "path");
        let attribute = self.cfg.attributes(module).into_iter().find(is_path)?;
        Some(syntax::tokens(attribute.syntax()).find_map(ast::String::cast)?.value().ok()?.into_owned())
    }
}

fn normalised(path: &Path) -> PathBuf {
    let mut result = PathBuf::new();
    for part in path.components().filter(|it| *it != Component::CurDir) {
        if part != Component::ParentDir || !result.pop() {
            result.push(part);
        }
    }
    result
}
