//! Imports run one way: down the layers, and never in a circle.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use syn::visit::{self, Visit};
use syn::{ItemMod, ItemUse, UseTree};

/// Each may import those before it. The binary is a crate of its own, so it sees only the public API.
const LAYERS: [&str; 6] = ["error", "grid", "rules", "backend", "runtime", "problems"];

type Module = Vec<String>;

/// The paths that one file names, each from its crate's root.
struct Paths {
    module: Module,
    found: Vec<Module>,
}

impl Paths {
    fn add(&mut self, path: &[String]) {
        let mut absolute = match path[0].as_str() {
            "crate" => Vec::new(),
            "self" | "super" => self.module.clone(),
            _ => return,
        };
        for name in path {
            match name.as_str() {
                "crate" | "self" => {}
                "super" => drop(absolute.pop()),
                _ => absolute.push(name.clone()),
            }
        }
        self.found.push(absolute);
    }

    fn add_tree(&mut self, prefix: &[String], tree: &UseTree) {
        let with = |name: &syn::Ident| [prefix, &[name.to_string()]].concat();
        match tree {
            UseTree::Path(path) => self.add_tree(&with(&path.ident), &path.tree),
            UseTree::Group(group) => group.items.iter().for_each(|tree| self.add_tree(prefix, tree)),
            UseTree::Name(name) => self.add(&with(&name.ident)),
            UseTree::Rename(name) => self.add(&with(&name.ident)),
            UseTree::Glob(_) => self.add(prefix),
        }
    }
}

impl Visit<'_> for Paths {
    fn visit_item_use(&mut self, item: &ItemUse) {
        self.add_tree(&[], &item.tree);
    }

    fn visit_path(&mut self, path: &syn::Path) {
        self.add(&Vec::from_iter(path.segments.iter().map(|segment| segment.ident.to_string())));
        visit::visit_path(self, path);
    }

    fn visit_item_mod(&mut self, item: &ItemMod) {
        self.module.push(item.ident.to_string());
        visit::visit_item_mod(self, item);
        self.module.pop();
    }

    /// `pub(super)` imports nothing.
    fn visit_visibility(&mut self, _: &syn::Visibility) {}
}

fn read_files(folder: &Path, module: &Module, files: &mut BTreeMap<Module, Vec<Module>>) {
    for entry in fs::read_dir(folder).unwrap() {
        let path = entry.unwrap().path();
        let child = match path.file_stem().unwrap().to_str().unwrap() {
            "bin" => continue,
            "mod" | "lib" | "main" => module.clone(),
            "cuda" => [module, &["implementation".into()][..]].concat(),
            name => [module, &[name.into()][..]].concat(),
        };
        if path.is_dir() {
            read_files(&path, &child, files);
        } else {
            let mut paths = Paths { module: child.clone(), found: Vec::new() };
            paths.visit_file(&syn::parse_file(&fs::read_to_string(&path).unwrap()).unwrap());
            files.insert(child, paths.found);
        }
    }
}

/// For each file of the crate in `folder`, the other files that it imports from.
fn imports(folder: &str) -> BTreeMap<Module, BTreeSet<Module>> {
    let mut files = BTreeMap::new();
    read_files(&Path::new(env!("CARGO_MANIFEST_DIR")).join(folder), &Vec::new(), &mut files);
    let file_of =
        |path: &Module| (0..=path.len()).rev().map(|n| path[..n].to_vec()).find(|m| files.contains_key(m));
    let of_file = |(file, paths): (&Module, &Vec<Module>)| {
        (file.clone(), paths.iter().filter_map(file_of).filter(|other| other != file).collect())
    };
    files.iter().map(of_file).collect()
}

#[test]
fn no_layer_imports_from_a_later_one() {
    let layer = |file: &Module| match file.first() {
        Some(top) => LAYERS.iter().position(|layer| layer == top).expect("every folder is a layer"),
        None => LAYERS.len(),
    };
    let imports = imports("src");
    let pairs = imports.iter().flat_map(|(file, others)| others.iter().map(move |other| (file, other)));
    let (upward, downward): (Vec<_>, Vec<_>) = pairs.partition(|(file, other)| layer(other) > layer(file));
    assert!(upward.is_empty() && downward.len() > 100, "{upward:?}");
}

#[test]
fn no_files_import_each_other_in_a_circle() {
    for folder in ["src", "src/bin/wavetile"] {
        // Files that import nothing that is left, or that nothing left imports, are in no circle.
        let mut left = imports(folder);
        loop {
            let is_linked = |file: &Module| {
                left[file].iter().any(|other| left.contains_key(other))
                    && left.values().any(|others| others.contains(file))
            };
            let Some(file) = left.keys().find(|file| !is_linked(file)).cloned() else { break };
            left.remove(&file);
        }
        let name = |(file, others): (&Module, &BTreeSet<Module>)| {
            let others =
                others.iter().filter(|other| left.contains_key(*other)).map(|other| other.join("::"));
            format!("{} imports {}\n", file.join("::"), Vec::from_iter(others).join(", "))
        };
        assert!(left.is_empty(), "in {folder}:\n{}", String::from_iter(left.iter().map(name)));
    }
}
