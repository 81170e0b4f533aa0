Attribute VB_Name = "Queues"
' Opens the order system's queues, and creates them on first use.
Option Explicit

Public Const ORDER_QUEUE As String = ".\private$\warehouse"

Public Enum Urgency
    Routine = 3
    Rush = 7
End Enum

Public Type Order
    Item As String
    Quantity As Long
End Type

Public Function OpenQueue(ByVal Path As String, ByVal Access As MQACCESS) As MSMQQueue
    Dim info As New MSMQQueueInfo
    info.PathName = Path
    EnsureExists info
    Set OpenQueue = info.Open(Access:=Access, ShareMode:=MQ_DENY_NONE)
End Function

Private Sub EnsureExists(info As MSMQQueueInfo)
    On Error GoTo Failed
    info.Create IsWorldReadable:=True
    Exit Sub
Failed:
    If Err.Number <> MQ_ERROR_QUEUE_EXISTS Then Err.Raise Err.Number, "Queues", Err.Description
End Sub
