//! Opens a model on disk.

use std::path::Path;

use super::{HubFiles, shard_names};
use crate::adapter::Provenance;
use crate::adapter::peft::PROVENANCE_KEY;
use crate::checkpoint::Checkpoint;
use crate::disk::{FileSource, read_small_file};
use crate::error::{Fault, InFile, Result, unsupported};
use crate::foreign::parse_json;
use crate::gguf::Header;
use crate::source::ByteSource;

const MAX_SETTINGS_BYTES: u64 = 256 << 20;
const INDEX: &str = "model.safetensors.index.json";

impl Checkpoint {
    /// Opens a `.gguf` file, or a folder laid out as a hub repository.
    pub async fn open_path(path: &Path) -> Result<Self> {
        if !path.is_dir() {
            return Self::open_gguf(Box::new(FileSource::open(path)?)).await;
        }
        let folder = Folder(path);
        let mut files = HubFiles::new(folder.name(), folder.required("config.json")?, Vec::new());
        // An unknown architecture is the first thing to hear about, whatever else is missing.
        files.model_config()?;
        folder.check_pooling()?;
        files.tokenizer = folder.required("tokenizer.json")?;
        files.tokenizer_config = folder.optional("tokenizer_config.json")?;
        files.generation_config = folder.optional("generation_config.json")?;
        files.chat_template = folder.optional("chat_template.jinja")?;
        Self::open_safetensors(files, folder.shards()?).await
    }
}

impl Provenance {
    /// What the `.gguf` file or hub folder at `path` says of itself. It reads no tensor or tokenizer.
    pub async fn of_model(path: &Path) -> Result<Self> {
        let name = &path.display().to_string();
        let json = if path.is_dir() {
            let config: serde_json::Value =
                parse_json(&Folder(path).required("config.json")?).in_file(name)?;
            config[PROVENANCE_KEY].as_str().map(str::to_owned)
        } else {
            let header = Header::read(&FileSource::open(path)?).await?;
            header.metadata.text(PROVENANCE_KEY).in_file(name)?.map(str::to_owned)
        };
        json.map_or_else(|| Ok(Self::default()), |json| parse_json(json.as_bytes()).in_file(name))
    }
}

struct Folder<'a>(&'a Path);

impl Folder<'_> {
    fn name(&self) -> String {
        self.0.display().to_string()
    }

    fn name_of(&self, file: &str) -> String {
        self.0.join(file).display().to_string()
    }

    fn optional(&self, file: &str) -> Result<Option<Vec<u8>>> {
        let path = self.0.join(file);
        path.exists().then(|| read_small_file(&path, MAX_SETTINGS_BYTES)).transpose()
    }

    fn required(&self, file: &str) -> Result<Vec<u8>> {
        self.optional(file)?.ok_or_else(|| self.lacks(file))
    }

    fn lacks(&self, file: &str) -> crate::Error {
        Fault::Malformed(format!(
            "the folder has no {file}; give a folder with config.json, tokenizer.json and \
             safetensors weights, or the path of a .gguf file"
        ))
        .in_file(&self.name())
    }

    /// sentence-transformers records beside an encoder how its vectors are meant to be pooled.
    fn check_pooling(&self) -> Result<()> {
        const FILE: &str = "1_Pooling/config.json";
        let Some(bytes) = self.optional(FILE)? else { return Ok(()) };
        let json: serde_json::Value = parse_json(&bytes).in_file(&self.name_of(FILE))?;
        if json["pooling_mode_mean_tokens"] == false {
            let fault = unsupported("pooling other than the mean", "use an encoder such as E5");
            return Err(fault.in_file(&self.name_of(FILE)));
        }
        Ok(())
    }

    fn shards(&self) -> Result<Vec<Box<dyn ByteSource>>> {
        let names = if self.0.join("model.safetensors").exists() {
            vec!["model.safetensors".to_owned()]
        } else if let Some(index) = self.optional(INDEX)? {
            shard_names(&self.name_of(INDEX), &index)?
        } else if self.0.join("pytorch_model.bin").exists() {
            let fault = unsupported("a PyTorch pickle", "use the model's safetensors or GGUF");
            return Err(fault.in_file(&self.name_of("pytorch_model.bin")));
        } else {
            return Err(self.lacks("model.safetensors"));
        };
        let open = |name| Ok(Box::new(FileSource::open(&self.0.join(name))?) as _);
        names.iter().map(open).collect()
    }
}
