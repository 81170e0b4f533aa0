import { openLocalStore } from "../../../dist/store/local/open.js";

/** Segments so small that every test meets new segments, compaction and checkpoints. */
export default (folder) => openLocalStore(folder, { segmentBytes: 4096 });
