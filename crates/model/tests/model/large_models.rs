//! llama.cpp's Q4_K_M of the large presets. `scripts/check-release large` makes the files.

use std::path::PathBuf;

use hopscotch_model::{Checkpoint, Dtype, Preset, Role, Segment, Turn};
use pollster::block_on;

use crate::support::tensor;

#[test]
#[ignore = "needs the files that scripts/check-release large prepares"]
fn a_q4_k_m_has_the_shape_fingerprint_and_ids_of_its_safetensors() {
    let folder = PathBuf::from(std::env::var_os("HOPSCOTCH_LARGE_MODELS").expect("a folder"));
    for name in ["smollm2-1.7b", "smollm3-3b"] {
        let preset = Preset::find(name).unwrap();
        let [original, quantised] = [name.to_owned(), format!("{name}.q4_k_m.gguf")]
            .map(|file| block_on(Checkpoint::open_path(&folder.join(file))).unwrap());
        assert_eq!([original.config(), quantised.config()], [&preset.config(); 2]);
        assert_eq!(quantised.quant(), preset.gguf.unwrap().quant);
        assert_eq!(tensor(&quantised, "blk.0.attn_v.weight").dtype(), Dtype::Q6K);

        let [theirs, ours] = [original, quantised].map(|model| {
            let (tokenizer, text) = (model.tokenizer(), "Who wrote “Việt Nam” in 12345?");
            let chat = tokenizer.encode_chat(&[Turn::text(Role::User, text)], &[]).unwrap();
            let raw = tokenizer.encode_raw(&[Segment::Text(text.into())]).unwrap();
            (block_on(model.fingerprint()).unwrap(), chat, raw, tokenizer.encode_reply("").unwrap())
        });
        println!("{name}: fingerprint {}", ours.0);
        assert_eq!(ours, theirs, "{name}");
    }
}
