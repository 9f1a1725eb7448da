//! Times llguidance for `internal/maskbench`, which measures our matcher by the same steps.
//!
//! Standard input is JSON lines: a `Vocabulary`, then any number of `Case`s. Standard output has
//! one `Outcome` for each case.

use std::hint::black_box;
use std::io::{self, BufRead, Write};
use std::sync::Arc;
use std::time::Instant;

use anyhow::{Context, Result};
use llguidance::api::TopLevelGrammar;
use llguidance::toktrie::{ApproximateTokEnv, TokEnv, TokRxInfo, TokTrie, TokenId};
use llguidance::{Matcher, ParserFactory};
use serde::{Deserialize, Serialize};

#[derive(Deserialize)]
struct Vocabulary {
    pieces: Vec<Vec<u8>>,
    end: TokenId,
}

#[derive(Deserialize)]
struct Case {
    schema: String,
    /// Each instance's tokens, the last of which is the end token.
    instances: Vec<Vec<TokenId>>,
}

#[derive(Default, Serialize)]
struct Outcome {
    compiled: bool,
    first_mask_ns: u128,
    runs: Vec<Run>,
}

#[derive(Default, Serialize)]
struct Run {
    accepted: bool,
    mask_ns: Vec<u128>,
}

fn main() -> Result<()> {
    let mut lines = io::stdin().lock().lines();
    let vocabulary: Vocabulary = serde_json::from_str(&lines.next().context("no vocabulary")??)?;
    let factory = new_factory(vocabulary)?;
    let mut out = io::BufWriter::new(io::stdout().lock());
    for line in lines {
        let case: Case = serde_json::from_str(&line?)?;
        serde_json::to_writer(&mut out, &measure(&factory, &case).unwrap_or_default())?;
        writeln!(out)?;
    }
    Ok(out.flush()?)
}

fn new_factory(Vocabulary { mut pieces, end }: Vocabulary) -> Result<ParserFactory> {
    pieces[end as usize].insert(0, TokTrie::SPECIAL_TOKEN_MARKER);
    let trie = TokTrie::from(&TokRxInfo::new(pieces.len().try_into()?, end), &pieces);
    let env: TokEnv = Arc::new(ApproximateTokEnv::new(trie));
    let mut factory = ParserFactory::new_simple(&env)?;
    factory.quiet();
    Ok(factory)
}

fn measure(factory: &ParserFactory, case: &Case) -> Result<Outcome> {
    let start = Instant::now();
    let grammar = TopLevelGrammar::from_json_schema(serde_json::from_str(&case.schema)?);
    let mut matcher = Matcher::new(factory.create_parser(grammar));
    black_box(matcher.compute_mask()?);
    Ok(Outcome {
        compiled: true,
        first_mask_ns: start.elapsed().as_nanos(),
        // A plain clone shares the lexer's tables, as a clone of our matcher shares its own.
        runs: case
            .instances
            .iter()
            .map(|tokens| replay(matcher.clone(), tokens))
            .collect(),
    })
}

fn replay(mut matcher: Matcher, tokens: &[TokenId]) -> Run {
    let mut run = Run::default();
    run.accepted = tokens.iter().enumerate().all(|(i, &token)| {
        let start = Instant::now();
        let allowed = matcher
            .compute_mask_or_eos()
            .is_ok_and(|mask| mask.is_allowed(token));
        let taken = allowed && (i + 1 == tokens.len() || matcher.consume_token(token).is_ok());
        run.mask_ns.push(start.elapsed().as_nanos());
        taken
    });
    run
}
