// JScript: lists the private queues, with their depths.
var MQ_ERROR_QUEUE_NOT_ACTIVE = 0xC00E0004 | 0;

function depthOf(pathName) {
    var management = new ActiveXObject("MSMQ.MSMQManagement");
    try {
        management.Init(undefined, pathName);
        return management.MessageCount;
    } catch (e) {
        if (e.number != MQ_ERROR_QUEUE_NOT_ACTIVE) throw e;
        return 0;
    }
}

var paths = new VBArray(new ActiveXObject("MSMQ.MSMQApplication").PrivateQueues).toArray().sort();
for (var i = 0; i < paths.length; i++) {
    WScript.Echo(paths[i].split("\\").pop() + ": " + depthOf(paths[i]));
}
