//! All that a run needs to go on: where it is, its exact weights, and the optimiser's history.
//!
//! The file is a line of JSON, the tensors as little-endian f32, and a CRC-32C of both.

use std::io::{self, BufRead, ErrorKind, Read};

use hopscotch_data::Storage;
use hopscotch_formats::Evaluation;
use serde::{Deserialize, Serialize};

use super::model::{Model, Weights};
use super::tensorboard::CRC;
use crate::error::AtFile;
use crate::learn::Tally;
use crate::{Error, Result};

pub(super) const FILE: &str = "state.bin";

/// How far a run has got. Every random draw follows from this and the recipe.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Cursor {
    /// Among the rounds of all stages.
    pub round: usize,
    /// Whether the round's examples are made, and logged.
    pub prepared: bool,
    /// Whether its weights have been compared with the engine's, and that logged.
    pub compared: bool,
    /// The round's steps so far, or its batches if it learns online.
    pub round_step: usize,
    pub tally: Tally,
    /// The adaptive part of it.
    pub entropy_bonus: f32,
    pub step: usize,
    /// The step at which the stage began.
    pub stage_began: usize,
    pub round_began: usize,
    /// The rounds that were meant to learn, and took no step.
    pub idle_rounds: Vec<String>,
    pub scores: Vec<Evaluation>,
    /// The lengths of the logs, to which a resumed run cuts them back.
    pub logged: [u64; 2],
}

impl Cursor {
    pub fn next_round(&mut self) {
        let Self { round, step, stage_began, idle_rounds, scores, logged, .. } =
            std::mem::take(self);
        *self = Self { step, stage_began, idle_rounds, scores, logged, ..Self::default() };
        (self.round, self.round_began) = (round + 1, step);
    }
}

#[derive(Serialize, Deserialize)]
struct Header {
    cursor: Cursor,
    optimiser_steps: u32,
    shapes: Vec<[usize; 2]>,
    /// The weights that follow the optimiser's.
    #[serde(default)]
    parked: Vec<Weights>,
}

pub(super) fn save(files: &dyn Storage, cursor: &Cursor, model: &Model) -> Result<()> {
    let (trainer, parked) = (&model.trainer, model.parked.keys().copied().collect());
    let (optimiser_steps, shapes) = (trainer.optimiser_steps(), trainer.state_shapes());
    let header = Header { cursor: cursor.clone(), optimiser_steps, shapes, parked };
    let written = files.write(FILE, &mut |file| {
        let mut digest = CRC.digest();
        let mut put = |bytes: &[u8]| {
            digest.update(bytes);
            file.write_all(bytes)
        };
        put(&serde_json::to_vec(&header)?)?;
        put(b"\n")?;
        for values in trainer.state(model.parked.values()) {
            put(bytemuck::cast_slice(&values.map_err(io::Error::other)?))?;
        }
        file.write_all(&digest.finalize().to_le_bytes())
    });
    written.at(files, FILE)
}

/// Puts the saved tensors in `model`, if any were saved.
pub(super) fn restore(files: &dyn Storage, model: &mut Model) -> Result<Option<Cursor>> {
    let file = match files.open(FILE) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
        file => file.at(files, FILE)?,
    };
    read(file, model).map(Some).map_err(|cause| {
        Error::Invalid(format!(
            "{} cannot be resumed from ({cause}); restore it, or start a new run from this one's \
             checkpoint with --adapter or --model",
            files.describe(FILE)
        ))
    })
}

fn read(mut file: impl BufRead, model: &mut Model) -> io::Result<Cursor> {
    let trainer = &mut model.trainer;
    let (mut line, mut digest) = (Vec::new(), CRC.digest());
    file.by_ref().take(64 << 20).read_until(b'\n', &mut line)?;
    digest.update(&line);
    let header: Header = serde_json::from_slice(&line)?;
    if trainer.state_shapes() != header.shapes {
        return Err(io::Error::other("its tensors have other shapes than the model's"));
    }
    let snapshots = trainer.load_state(header.optimiser_steps, header.parked.len(), |values| {
        let bytes = bytemuck::cast_slice_mut(values);
        file.read_exact(bytes).map(|()| digest.update(bytes))
    })?;
    model.parked.extend(header.parked.into_iter().zip(snapshots));
    let mut checksum = [0; 4];
    file.read_exact(&mut checksum)?;
    if checksum != digest.finalize().to_le_bytes() {
        return Err(io::Error::other("its checksum is wrong"));
    }
    Ok(header.cursor)
}
