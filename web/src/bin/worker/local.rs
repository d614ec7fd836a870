//! Files on the visitor's device, which the page hands over as `blob:` addresses.

use futures::future::LocalBoxFuture;
use hopscotch_model::ByteSource;
use hopscotch_web::{choice::local_name, readable_size};
use js_sys::{ArrayBuffer, Uint8Array};
use web_sys::{Blob, Response};

use crate::js::{describe, resolve, scope};

/// It is read where it lies, and never copied into storage.
#[derive(Clone)]
pub struct LocalFile {
    name: String,
    blob: Blob,
}

impl LocalFile {
    /// `None` if `address` is not of such a file.
    pub async fn find(address: &str) -> Result<Option<Self>, String> {
        let Some(name) = local_name(address) else { return Ok(None) };
        let blob = async {
            let response: Response = resolve(scope().fetch_with_str(address)).await?;
            resolve(response.blob().map_err(describe)?).await
        };
        let gone = |_| {
            format!(
                "{name} is a file on a device, which a page forgets when it closes. Choose it again."
            )
        };
        Ok(Some(Self { name: name.into(), blob: blob.await.map_err(gone)? }))
    }

    pub async fn read_whole(&self, most_bytes: u64) -> crate::Result<Vec<u8>> {
        if self.size() > most_bytes {
            let [size, most] = [self.size(), most_bytes].map(readable_size);
            return Err(format!("{} is {size}, and the page reads up to {most}", self.name).into());
        }
        Ok(self.read(0, self.size() as usize).await?)
    }
}

impl ByteSource for LocalFile {
    fn name(&self) -> &str {
        &self.name
    }

    fn size(&self) -> u64 {
        self.blob.size() as u64
    }

    fn read(
        &self,
        offset: u64,
        len: usize,
    ) -> LocalBoxFuture<'_, hopscotch_model::Result<Vec<u8>>> {
        let read = async move {
            let span = self.blob.slice_with_f64_and_f64(offset as f64, offset as f64 + len as f64);
            let buffer: ArrayBuffer = resolve(span.map_err(describe)?.array_buffer()).await?;
            let bytes = Uint8Array::new(&buffer).to_vec();
            if bytes.len() == len { Ok(bytes) } else { Err("it is truncated".to_owned()) }
        };
        let failed = |message| hopscotch_model::Fault::Io(message).in_file(self.name());
        Box::pin(async move { read.await.map_err(failed) })
    }
}
