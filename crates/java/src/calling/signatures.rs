//! How a file's methods are called, and what their types allow.
//!
//! A record's class is named with its constructor's parameter types, as in `Range(int,int)`.

use glasstest_model::{Domain, FunctionId, Module, Signature, Source, Value, qualified_name};
use tree_sitter::Node;

use crate::lower::is_class;
use crate::syntax::{self, Syntax};

/// How far records may nest.
const DEEPEST: u32 = 3;

struct File<'t> {
    text: &'t str,
    /// Each with its qualified name. Those that code outside the file can't name are left out.
    classes: Vec<(String, Node<'t>)>,
}

pub fn of(source: &Source, module: &Module) -> Vec<Signature> {
    let Ok(tree) = syntax::parse(&source.text) else { return Vec::new() };
    let mut file = File { text: &source.text, classes: Vec::new() };
    file.find_classes("", tree.root_node().parts());
    let methods = file.classes.iter().flat_map(|class| members(class.1).into_iter().map(move |it| (class, it)));
    methods
        .filter(|it| it.1.kind() == "method_declaration")
        .filter_map(|it| file.signature(module, it.0, it.1))
        .collect()
}

/// A type's simple name, as reflection gives it.
pub fn erased(spelling: &str) -> String {
    let (base, arrays) =
        (spelling.split(['<', '[']).next().unwrap_or(spelling), spelling.rsplit('>').next().unwrap_or(""));
    base.rsplit('.').next().unwrap_or(base).to_string() + &"[]".repeat(arrays.matches('[').count())
}

fn members(class: Node) -> Vec<Node> {
    let body = class.field("body");
    let more = body.and_then(|it| it.part("enum_body_declarations"));
    body.iter().chain(&more).flat_map(Syntax::parts).collect()
}

impl<'t> File<'t> {
    fn text(&self, node: Option<Node>) -> &'t str {
        node.map_or("", |it| it.span().text(self.text))
    }

    fn has_modifier(&self, declaration: Node, modifier: &str) -> bool {
        declaration.part("modifiers").iter().flat_map(Syntax::parts).any(|it| self.text(Some(it)) == modifier)
    }

    fn find_classes(&mut self, scope: &str, mut nodes: Vec<Node<'t>>) {
        nodes.retain(|it| is_class(it.kind()) && !self.has_modifier(*it, "private"));
        for class in nodes {
            let name = qualified_name(scope, self.text(class.field("name")));
            self.classes.push((name.clone(), class));
            self.find_classes(&name, members(class));
        }
    }

    fn signature(&self, module: &Module, (owner, class): &(String, Node), method: Node) -> Option<Signature> {
        let head = method.field("name")?.span();
        let at = module.functions.iter().position(|it| it.head == head)?;
        let function = &module.functions[at];
        let mut signature = Signature::of(FunctionId::new(at), function);
        (signature.owner, signature.is_private) = (owner.clone(), self.has_modifier(method, "private"));
        signature.has_receiver = !self.has_modifier(method, "static");
        signature.is_plain = !signature.has_receiver && !self.text(method.field("parameters")).contains("...");
        if signature.has_receiver {
            signature.add(function, "subject", owner, self.class(owner, *class, DEEPEST));
        } else if function.name == "main" {
            signature.refuse("it starts a program");
        }
        let code: String = function.span.text(self.text).split_whitespace().collect();
        for (name, spelling) in self.parameters(method.field("parameters")) {
            let is_tested = ["==", "!="]
                .iter()
                .any(|it| code.contains(&format!("{name}{it}null")) || code.contains(&format!("null{it}{name}")));
            let is_reference = spelling.contains('[') || spelling.starts_with(char::is_uppercase);
            let domain =
                self.domain(&spelling, DEEPEST).map(|it| if is_tested && is_reference { it.or_null() } else { it });
            signature.add(function, name, &spelling, domain);
        }
        Some(signature)
    }

    /// Each one's name and type. The file's own classes are qualified.
    fn parameters(&self, list: Option<Node>) -> Vec<(&'t str, String)> {
        let describe = |parameter: Node| {
            let spread = parameter.part("variable_declarator");
            let written =
                parameter.field("type").or_else(|| parameter.parts().into_iter().find(|it| it.kind() != "modifiers"));
            let written: String = self.text(written).split_whitespace().collect();
            let base = written.trim_end_matches(['[', ']']);
            let own = self.classes.iter().find(|it| it.0.rsplit('.').next() == Some(base));
            let dimensions = if spread.is_some() { "[]" } else { self.text(parameter.field("dimensions")) };
            let spelling = [own.map_or(base, |it| &it.0), &written[base.len()..], dimensions].concat();
            (self.text(spread.unwrap_or(parameter).field("name")), spelling)
        };
        list.iter().flat_map(Syntax::parts).filter(|it| it.kind() != "receiver_parameter").map(describe).collect()
    }

    fn domain(&self, spelling: &str, depth: u32) -> Option<Domain> {
        if let Some(item) = spelling.strip_suffix("[]") {
            return self.domain(item, depth).filter(|_| !item.contains('<')).map(Domain::list);
        }
        if let Some((generic, item)) = spelling.strip_suffix('>').and_then(|it| it.split_once('<')) {
            let is_list =
                ["List", "ArrayList", "Collection", "Iterable"].contains(&generic.trim_start_matches("java.util."));
            return self.domain(item, depth).filter(|_| is_list).map(Domain::list);
        }
        Some(match spelling {
            "boolean" | "Boolean" => Domain::Bool,
            "byte" | "Byte" => Domain::integer(Some(8), true),
            "short" | "Short" => Domain::integer(Some(16), true),
            "int" | "Integer" => Domain::integer(Some(32), true),
            "long" | "Long" => Domain::integer(Some(64), true),
            "float" | "Float" => Domain::Float { bits: 32 },
            "double" | "Double" => Domain::Float { bits: 64 },
            "char" | "Character" => Domain::Character,
            "String" | "CharSequence" => Domain::Text,
            _ => {
                let (name, class) =
                    self.classes.iter().find(|it| it.0 == spelling || it.0.ends_with(&format!(".{spelling}")))?;
                self.class(name, *class, depth.checked_sub(1)?)?
            }
        })
    }

    /// An enum's members, or what the fullest constructor that can be used takes.
    fn class(&self, name: &str, class: Node, depth: u32) -> Option<Domain> {
        let mut lists = match class.kind() {
            "enum_declaration" => {
                let constants = members(class).into_iter().filter(|it| it.kind() == "enum_constant");
                let member =
                    |it: Node| Domain::Exactly(Value::member(format!("{name}.{}", self.text(it.field("name")))));
                return Some(constants.map(member).collect::<Vec<_>>()).filter(|it| !it.is_empty()).map(Domain::Either);
            }
            "record_declaration" => vec![self.parameters(class.field("parameters"))],
            "class_declaration"
                if !self.has_modifier(class, "abstract")
                    && (!name.contains('.') || self.has_modifier(class, "static")) =>
            {
                let mut constructors = members(class);
                constructors.retain(|it| it.kind() == "constructor_declaration");
                let usable = constructors.iter().filter(|it| !self.has_modifier(**it, "private"));
                let implicit = constructors.is_empty().then(Vec::new);
                usable.map(|it| self.parameters(it.field("parameters"))).chain(implicit).collect()
            }
            _ => return None,
        };
        lists.sort_by_key(|it| std::cmp::Reverse(it.len()));
        lists.iter().filter(|list| list.iter().all(|it| !it.1.contains('<'))).find_map(|list| {
            let fields = list.iter().map(|(name, spelling)| Some((name.to_string(), self.domain(spelling, depth)?)));
            let types: Vec<_> = list.iter().map(|it| erased(&it.1)).collect();
            Some(Domain::Record(format!("{name}({})", types.join(",")), fields.collect::<Option<_>>()?))
        })
    }
}
