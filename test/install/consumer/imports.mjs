import * as mqoa from "mqoa";
import job from "./job.cjs";

job(mqoa);
