//! The probes of the builds. All raise a flag as each function is entered, and count the rounds of loops.

use glasstest_model::{
    BinaryOperator, Distance, ExprId, Flag, Function, FunctionPlan, Kind, Module, Notation, Op, Plan, Point, Wrapping,
};

use crate::Found;
use crate::place::Differs;

/// Where the recording build shows what one mutant would have done.
#[derive(Clone, Debug)]
pub struct Signs {
    pub reached: Flag,
    /// It would have differed where any of these is raised.
    pub differed: Vec<Flag>,
    /// Whether a test in which it would not have differed is certain to pass.
    pub is_certain: bool,
    /// For a parameter's default: raised when its function is entered or looked into. Nothing else can notice it.
    pub used: Option<Flag>,
}

/// A mutant is on while the flag holds the value.
#[derive(Clone, Copy, Debug)]
pub struct Setting {
    pub flag: Flag,
    pub value: u8,
}

/// The function at position N of the module has flag N.
pub fn common(module: &Module) -> Plan {
    let of_function = |(index, function): (usize, &Function)| {
        let mut plan = FunctionPlan::default();
        if function.unmeasured.is_none() {
            add(&mut plan, Point::Entry, Op::Mark(Flag::new(index)));
            let loops = function.exprs().filter(|it| matches!(it.1.kind, Kind::Loop(_)));
            loops.for_each(|(id, _)| add(&mut plan, Point::Arm(id, 0), Op::Tick));
        }
        plan
    };
    Plan {
        functions: module.functions.iter().enumerate().map(of_function).collect(),
        flags: module.functions.len() as u32,
    }
}

fn add(plan: &mut FunctionPlan, point: Point, op: Op) {
    plan.probes.entry(point).or_default().push(op);
}

fn take_flag(flags: &mut u32) -> Flag {
    *flags += 1;
    Flag(*flags - 1)
}

fn by_site(mutants: &[Found]) -> impl Iterator<Item = &[Found]> {
    mutants.chunk_by(|a, b| (a.function, a.site) == (b.function, b.site))
}

/// The build that holds every mutant, with the setting of each.
pub fn switched(module: &Module, mutants: &[Found]) -> (Plan, Vec<Setting>) {
    let (mut plan, mut settings) = (common(module), Vec::new());
    for of_site in by_site(mutants).flat_map(|it| it.chunks(u8::MAX.into())) {
        let flag = take_flag(&mut plan.flags);
        let alternatives = of_site.iter().map(|it| it.alternative.clone()).collect();
        plan.functions[of_site[0].function].wrappings.push((of_site[0].site, Wrapping::Switch(flag, alternatives)));
        settings.extend((1..=of_site.len() as u8).map(|value| Setting { flag, value }));
    }
    (plan, settings)
}

/// The build that records, with the signs of each mutant.
pub fn recording(module: &Module, notation: &Notation, mutants: &[Found]) -> (Plan, Vec<Signs>) {
    let (Plan { mut functions, mut flags }, mut signs) = (common(module), Vec::new());
    for of_site in by_site(mutants) {
        let (function, site) = (&module.functions[of_site[0].function], of_site[0].site);
        let (plan, reached) = (&mut functions[of_site[0].function], take_flag(&mut flags));
        let used = of_site[0].default_of.filter(|it| module.functions[it.index()].unmeasured.is_none());
        let used = used.map(|it| Flag::new(it.index()));
        let (first, mut others) = (Flag(flags), Vec::new());
        flags += of_site.iter().filter(|it| matches!(it.differs, Differs::ByOperator(_))).count() as u32;
        for mutant in of_site {
            let (differed, is_certain) = match mutant.differs {
                Differs::ByOperator(token) => {
                    others.push(token);
                    (vec![Flag(first.0 + others.len() as u32 - 1)], true)
                }
                Differs::WhenTestIs(value) if let Some(points) = ways_to(function, site, value) => (
                    points.into_iter().map(|point| flag_at(plan, point, &mut flags)).collect(),
                    is_inert(function, site),
                ),
                Differs::WhenTestIs(_) | Differs::Always => (vec![reached], false),
            };
            signs.push(Signs { reached, differed, is_certain, used });
        }
        match function[site].kind {
            Kind::Statement { .. } => add(plan, Point::Before(site), Op::Mark(reached)),
            Kind::Binary { operator, .. }
                if let Some(original) = notation.token(operator).filter(|_| !others.is_empty()) =>
            {
                plan.wrappings
                    .extend([(site, Wrapping::Compare { first, original, others }), (site, Wrapping::Reach(reached))]);
            }
            _ => plan.wrappings.push((site, Wrapping::Reach(reached))),
        }
    }
    (Plan { functions, flags }, signs)
}

/// A compiled language's one build, which both records and switches. It has `reserved` flags after the functions'.
pub fn combined(module: &Module, mutants: &[Found], reserved: u32) -> (Plan, Vec<(Signs, Setting)>) {
    let (Plan { mut functions, mut flags }, mut all) = (common(module), Vec::new());
    flags += reserved;
    for of_site in by_site(mutants).flat_map(|it| it.chunks(u8::MAX.into())) {
        let (function, site) = (&module.functions[of_site[0].function], of_site[0].site);
        let (plan, [flag, reached]) = (&mut functions[of_site[0].function], [(); 2].map(|()| take_flag(&mut flags)));
        for (mutant, value) in of_site.iter().zip(1..=u8::MAX) {
            let can_be_probed =
                |point: &Point| matches!(*point, Point::Condition(it, _) if function[it].can_be_replaced);
            let (differed, is_certain) = match mutant.differs {
                Differs::ByOperator(token) if is_off_by_one(function, site, token) => {
                    plan.wrappings.push((site, Wrapping::Edge(Flag(flags))));
                    let at = [Distance::Equal, Distance::NotIntegers].map(|it| Flag(flags + it as u32));
                    flags += Distance::COUNT;
                    (at.to_vec(), true)
                }
                Differs::WhenTestIs(value)
                    if let Some(points) = ways_to(function, site, value).filter(|it| it.iter().all(can_be_probed)) =>
                {
                    (points.into_iter().map(|it| flag_at(plan, it, &mut flags)).collect(), is_inert(function, site))
                }
                _ => (vec![reached], false),
            };
            all.push((Signs { reached, differed, is_certain, used: None }, Setting { flag, value }));
        }
        let alternatives = of_site.iter().map(|it| Some(it.alternative.clone())).collect();
        plan.wrappings.push((site, Wrapping::Choice(flag, alternatives)));
    }
    (Plan { functions, flags }, all)
}

/// Whether the token makes a comparison give something else only for equal operands.
fn is_off_by_one(function: &Function, site: ExprId, token: &str) -> bool {
    use BinaryOperator::*;
    let Kind::Binary { operator, .. } = function[site].kind else { return false };
    matches!((operator, token), (Less, "<=") | (LessOrEqual, "<") | (Greater, ">=") | (GreaterOrEqual, ">"))
        && !function.without_edges.contains(&site)
}

/// Whether a test can't throw or have a side effect, so that only its value matters.
fn is_inert(function: &Function, test: ExprId) -> bool {
    let is_plain = |operand: ExprId| matches!(function[operand].kind, Kind::Read(_) | Kind::Literal(_));
    match function[test].kind {
        Kind::Binary { operator: BinaryOperator::Identical | BinaryOperator::NotIdentical, left, right } => {
            is_plain(left) && is_plain(right)
        }
        Kind::Binary { operator, left, right } if operator.is_comparison() && !function[test].may_throw => {
            [left, right].into_iter().all(|it| is_plain(it) && !function[it].may_throw)
        }
        Kind::Not(operand) => is_inert(function, operand),
        Kind::And(left, right) | Kind::Or(left, right) => is_inert(function, left) && is_inert(function, right),
        _ => false,
    }
}

fn flag_at(plan: &mut FunctionPlan, point: Point, flags: &mut u32) -> Flag {
    if let [Op::Mark(flag)] = plan.at(point) {
        return *flag;
    }
    let flag = take_flag(flags);
    add(plan, point, Op::Mark(flag));
    flag
}

/// The verdicts of conditions that settle a test as `value`. None if a constant can.
fn ways_to(function: &Function, test: ExprId, value: bool) -> Option<Vec<Point>> {
    match (&function[test].kind, value) {
        (&Kind::Not(operand), _) => ways_to(function, operand, !value),
        (&Kind::And(_, right), true) | (&Kind::Or(_, right), false) => ways_to(function, right, value),
        (&Kind::And(left, right) | &Kind::Or(left, right), _) => {
            Some([ways_to(function, left, value)?, ways_to(function, right, value)?].concat())
        }
        (Kind::Literal(_) | Kind::Constant, _) => None,
        _ => Some(vec![Point::Condition(test, value)]),
    }
}
