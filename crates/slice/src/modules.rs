//! Which file or folder an import means.

use rustc_hash::FxHashMap;

use crate::program::Program;

/// A file without its extension, or a folder.
pub struct Module<'p> {
    pub path: &'p str,
    pub file: Option<usize>,
}

#[derive(Default)]
pub struct Modules<'p> {
    pub all: Vec<Module<'p>>,
    by_path: FxHashMap<&'p str, usize>,
    by_name: FxHashMap<&'p str, Vec<usize>>,
}

/// The folder, and the name in it.
pub fn split(path: &str) -> (&str, &str) {
    path.rsplit_once('/').unwrap_or(("", path))
}

fn without_extension(path: &str) -> &str {
    path.rsplit_once('.').filter(|it| !it.1.contains('/')).map_or(path, |it| it.0)
}

impl<'p> Modules<'p> {
    pub fn of(program: &Program<'p>) -> Self {
        let mut modules = Self::default();
        for (index, file) in program.files.iter().enumerate() {
            let path = without_extension(&file.source.path);
            let (mut folder, name) = split(path);
            modules.add(path, Some(index));
            modules.add(folder, program.conventions.calls.package_files.has(name).then_some(index));
            while !folder.is_empty() {
                folder = split(folder).0;
                modules.add(folder, None);
            }
        }
        modules
    }

    fn add(&mut self, path: &'p str, file: Option<usize>) {
        let index = *self.by_path.entry(path).or_insert_with(|| {
            self.by_name.entry(split(path).1).or_default().push(self.all.len());
            self.all.push(Module { path, file: None });
            self.all.len() - 1
        });
        self.all[index].file = self.all[index].file.or(file);
    }

    /// Those whose paths end in this name.
    pub fn named(&self, name: &str) -> impl Iterator<Item = &Module<'p>> {
        self.by_name.get(name).into_iter().flatten().map(|&it| &self.all[it])
    }

    pub fn inside(&self, module: usize, name: &str) -> Option<usize> {
        self.by_path.get(format!("{}/{name}", self.all[module].path).trim_start_matches('/')).copied()
    }

    /// None if it is not the project's.
    pub fn find(&self, program: &Program, from: usize, path: &str) -> Option<usize> {
        let beside = split(&program.files[from].source.path).0;
        if path.starts_with('.') {
            let mut names: Vec<_> = beside.split('/').filter(|it| !it.is_empty()).collect();
            for name in path.split('/') {
                match name {
                    "" | "." => {}
                    ".." => _ = names.pop()?,
                    name => names.push(name),
                }
            }
            let path = names.join("/");
            return self.by_path.get(path.as_str()).or_else(|| self.by_path.get(without_extension(&path))).copied();
        }
        // It starts in a folder that is no package, or in the importer's own. The nearest wins.
        let candidates = self.by_name.get(split(path).1).filter(|_| program.conventions.calls.has_absolute_imports)?;
        let distance = |module: usize| {
            let root = self.all[module].path.strip_suffix(path).filter(|it| it.is_empty() || it.ends_with('/'))?;
            let root = root.trim_end_matches('/');
            let is_package = !root.is_empty() && self.all[self.by_path[root]].file.is_some();
            (!is_package).then_some((root != beside, !beside.starts_with(root), root.len(), module))
        };
        candidates.iter().filter_map(|&it| distance(it)).min().map(|it| it.3)
    }
}
