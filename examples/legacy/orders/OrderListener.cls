VERSION 1.0 CLASS
BEGIN
  MultiUse = -1  'True
END
Attribute VB_Name = "OrderListener"
Attribute VB_Creatable = True
Attribute VB_PredeclaredId = False
Option Explicit

Public Event Received(ByVal Item As String, ByVal Quantity As Long)
Public Event Idle()

Private Const PATIENCE_MS As Long = 200

Private WithEvents mEvent As MSMQEvent
Private mQueue As MSMQQueue

Public Sub Start()
    Set mQueue = OpenQueue(ORDER_QUEUE, MQ_RECEIVE_ACCESS)
    Set mEvent = New MSMQEvent
    mQueue.EnableNotification Event:=mEvent, ReceiveTimeout:=PATIENCE_MS
End Sub

Private Sub mEvent_Arrived(ByVal Queue As Object, ByVal Cursor As Long)
    Dim msg As MSMQMessage
    Set msg = Queue.Receive(ReceiveTimeout:=0)
    If Not msg Is Nothing Then RaiseEvent Received(msg.Label, msg.Body)
    ' One notification is all that each call buys.
    Queue.EnableNotification Event:=mEvent, ReceiveTimeout:=PATIENCE_MS
End Sub

Private Sub mEvent_ArrivedError(ByVal Queue As Object, ByVal ErrorCode As Long, ByVal Cursor As Long)
    If ErrorCode <> MQ_ERROR_IO_TIMEOUT Then Debug.Print "Failed: " & Hex$(ErrorCode)
    mQueue.Close
    RaiseEvent Idle
End Sub
