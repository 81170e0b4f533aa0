require("./job.cjs")(require("mqoa"));
