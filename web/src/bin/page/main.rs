//! The page. It draws and decides; the worker downloads and computes.

#[cfg(target_arch = "wasm32")]
mod address;
#[cfg(target_arch = "wasm32")]
mod app;
#[cfg(target_arch = "wasm32")]
mod browser;
#[cfg(target_arch = "wasm32")]
mod files;
#[cfg(target_arch = "wasm32")]
mod history;
#[cfg(target_arch = "wasm32")]
mod link;
#[cfg(target_arch = "wasm32")]
mod offline;
#[cfg(target_arch = "wasm32")]
mod player;
#[cfg(target_arch = "wasm32")]
mod view;

#[cfg(target_arch = "wasm32")]
fn main() {
    use leptos::prelude::*;

    std::panic::set_hook(Box::new(|panic| {
        if let Some(body) = document().body() {
            body.set_inner_text(&format!(
                "The page has failed. Reload it to start again.\n\n{panic}"
            ));
        }
    }));
    wasm_bindgen_futures::spawn_local(async {
        let (published, has_documents) =
            futures::join!(files::published(), files::are_any_stored());
        if let Some(placeholder) = document().get_element_by_id("starting") {
            placeholder.remove();
        }
        mount_to_body(move || view::page(app::App::start(published, has_documents)));
    });
}

#[cfg(not(target_arch = "wasm32"))]
fn main() {
    eprintln!("The page runs in a browser: use scripts/serve.");
}
