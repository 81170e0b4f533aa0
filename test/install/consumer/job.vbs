Set info = CreateObject("MSMQ.MSMQQueueInfo")
info.PathName = ".\private$\orders"
Set queue = info.Open(1, 0)
WScript.Echo queue.Receive(, , , 0).Body
