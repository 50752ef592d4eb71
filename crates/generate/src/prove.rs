//! Proves that what the search has not reached can't be, or else finds the input that it missed.

use anyhow::Result;
use glasstest_criteria::Hits;
use glasstest_model::{Domain, FunctionPlan, Signature, Type};
use glasstest_symbolic::reach::{Reach, Refuted, Verdict};
use glasstest_symbolic::{Subject, guess};
use rustc_hash::FxHashSet;

use crate::search::Search;

/// How many rounds of each loop are unrolled: first a few, which is cheap, and then more.
const ROUNDS: [u32; 3] = [1, 4, 12];

/// The flags that no input can raise.
#[derive(Default)]
pub struct Proofs {
    /// Whatever the arguments are, within their declared types.
    pub certain: Hits,
    /// If they are of the types that were guessed. It includes the others.
    pub if_guessed: Hits,
    /// Whether any of it rests on the text of other functions.
    pub uses_others: bool,
}

/// The function's probes, as planned for the model, and the first of their flags.
pub struct Probes<'p>(pub &'p FunctionPlan, pub u32);

/// `declared` is the signature before any guessing.
pub fn prove(search: &mut Search, declared: &Signature, probes: Probes) -> Result<Proofs> {
    // The conditions come first. They matter most and have the smallest formulas, and the rest may use up the budget.
    let (function, mut proofs) = (search.ledger.function(), Proofs::default());
    let verdicts = function.decisions.iter().flat_map(|it| &it.conditions).flat_map(|it| it.verdicts);
    let of_conditions: FxHashSet<&[u32]> = verdicts.map(|it| &function.facts[it.index()][..]).collect();
    prove_some(search, declared, &probes, &|flags| of_conditions.contains(flags), &mut proofs)?;
    prove_some(search, declared, &probes, &|flags| !of_conditions.contains(flags), &mut proofs)?;
    Ok(proofs)
}

/// Works on the missing facts whose flags are wanted.
fn prove_some(
    search: &mut Search,
    declared: &Signature,
    &Probes(plan, first_planned): &Probes,
    is_wanted: &dyn Fn(&[u32]) -> bool,
    proofs: &mut Proofs,
) -> Result<()> {
    let (subject, first_flag) = (search.subject, search.ledger.function().first_flag);
    let [certain, guessed] = types(subject, declared);

    for (types, is_certain) in
        [(&certain, true), (&guessed, false)].into_iter().take(if guessed == certain { 1 } else { 2 })
    {
        // With no types, the first attempt can only use constants, and its inputs are of no use.
        let (wants_inputs, mut refuted) = (*types == guessed, Refuted::default());
        for &rounds in &ROUNDS[..if wants_inputs { ROUNDS.len() } else { 1 }] {
            let is_open = |proofs: &Proofs, flags: &[u32]| {
                is_wanted(flags) && flags.iter().any(|it| !proofs.if_guessed.contains(first_flag + it))
            };
            if !search.ledger.missing_facts(search.state.raised()).iter().any(|it| is_open(proofs, it))
                || search.state.is_complete
            {
                return Ok(());
            }
            let Some(mut reach) = Reach::of(subject, plan, types, rounds, &mut refuted, search.solver) else { break };
            let mut missing = search.ledger.missing_facts(search.state.raised());
            missing.retain(|it| is_open(proofs, it));
            let planned: Vec<Vec<u32>> =
                missing.iter().map(|flags| flags.iter().map(|it| first_planned + it).collect()).collect();
            reach.survey(&planned, search.solver);
            for (flags, planned) in missing.iter().zip(&planned) {
                if !is_open(proofs, flags) || flags.iter().any(|it| search.state.raised().contains(first_flag + it)) {
                    continue;
                }
                match reach.decide(subject, planned, wants_inputs, search.solver) {
                    Verdict::Never => {
                        proofs.if_guessed.extend(flags.iter().map(|it| first_flag + it));
                        proofs.certain.extend(flags.iter().map(|it| first_flag + it).filter(|_| is_certain));
                        proofs.uses_others |= reach.uses_others && is_certain;
                    }
                    Verdict::Perhaps(arguments) => search.attempt(arguments, true)?,
                    Verdict::Unknown => {}
                }
            }
            search.state.impossible = proofs.if_guessed.clone();
            search.take_stock();
            if !reach.has_open_loops {
                break;
            }
        }
    }
    Ok(())
}

/// The parameters' types as they are declared, and with the rest as they were guessed.
pub fn types(subject: Subject, declared: &Signature) -> [Vec<Type>; 2] {
    // Where types aren't enforced, a default or a union may allow more than the model's type says.
    let is_trusted = |it: &glasstest_model::Parameter| {
        subject.program.rules.is_typed()
            || !matches!(it.domain, Domain::Either(_))
            || matches!(it.declared, Type::Optional(_))
    };
    let certain: Vec<Type> =
        declared.parameters.iter().map(|it| if is_trusted(it) { it.declared.clone() } else { Type::Unknown }).collect();
    let guessed = declared.parameters.iter().zip(&subject.signature.parameters).zip(&certain);
    let guessed: Vec<Type> = guessed
        .map(
            |((was, now), certain)| {
                if guess::is_open(&was.domain) { guess::type_of(&now.domain) } else { certain.clone() }
            },
        )
        .collect();
    [certain, guessed]
}

/// What a proof on the guessed types takes for granted.
pub fn provisos(declared: &Signature, signature: &Signature) -> Vec<String> {
    let guessed = declared.parameters.iter().zip(&signature.parameters).filter(|it| guess::is_open(&it.0.domain));
    guessed.filter_map(|(_, it)| Some(format!("`{}` is {}", it.name, guess::in_words(&it.domain)?))).collect()
}
