import { openLocalStore } from "../../../dist/store/local/open.js";

export default (folder) => openLocalStore(folder);
