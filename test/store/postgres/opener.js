import { openPostgresStore } from "../../../dist/store/postgres/open.js";

export default (url) => openPostgresStore(url, "store");
