// The files of a drop or of a file input. A folder becomes one file, `name/`, whose text lists what
// is in it, as `Listing` in folder.rs. This must run within the event, after which a drop is empty.
window.chosenFiles = async (event, endings) => {
  const mostFiles = 2000;
  const mostEntries = 50000;
  // Office keeps a hidden ~$ file beside each open document.
  const isHidden = (name) => /^(\.|~\$)/.test(name);
  const isReadable = (name) => endings.split(",").some((ending) => name.toLowerCase().endsWith(ending));

  // Each entry is a path, a way to its file unless it is a folder, and whether it could not be listed.
  async function folder(name, entries) {
    const listing = { files: [], others: [], unreadable: [], excess: null };
    let count = 0;
    for await (const [path, open, isShut] of entries) {
      if (isShut) listing.unreadable.push(path);
      else if (open && !isReadable(path)) listing.others.push(path);
      else if (open) await open().then((file) => listing.files.push([path, file]), () => listing.unreadable.push(path));
      if (++count > mostEntries) listing.excess = `${mostEntries} files and folders`;
      if (listing.files.length > mostFiles) listing.excess = `${mostFiles} documents`;
      if (listing.excess) break;
    }
    listing.files = listing.excess ? [] : listing.files.map(([path, file]) => `${URL.createObjectURL(file)}#${path}`);
    return new File([JSON.stringify(listing)], `${name}/`);
  }

  async function* walk(entry, path) {
    if (entry.isFile) return yield [path, () => new Promise((...ends) => entry.file(...ends))];
    yield [path];
    const reader = entry.createReader();
    try {
      // A reader gives its entries a hundred at a time.
      for (let batch; (batch = await new Promise((...ends) => reader.readEntries(...ends))).length; ) {
        for (const child of batch) if (!isHidden(child.name)) yield* walk(child, `${path}/${child.name}`);
      }
    } catch {
      yield [path, null, true];
    }
  }

  if (event.dataTransfer) {
    const items = [...event.dataTransfer.items].filter((item) => item.kind === "file");
    return Promise.all(items.map((item) => {
      const entry = item.webkitGetAsEntry();
      return entry?.isDirectory ? folder(entry.name, walk(entry, entry.name)) : item.getAsFile();
    }));
  }
  const files = [...event.target.files];
  // Or the same file could not be chosen twice.
  event.target.value = "";
  if (!files[0]?.webkitRelativePath) return files;
  const shown = files.filter((file) => !file.webkitRelativePath.split("/").slice(1).some(isHidden));
  const entries = shown.map((file) => [file.webkitRelativePath, async () => file]);
  return [await folder(files[0].webkitRelativePath.split("/")[0], entries)];
};
