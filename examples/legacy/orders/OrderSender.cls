VERSION 1.0 CLASS
BEGIN
  MultiUse = -1  'True
END
Attribute VB_Name = "OrderSender"
Attribute VB_Creatable = True
Attribute VB_PredeclaredId = False
Option Explicit

Private mQueue As MSMQ.MSMQQueue
Private mSent As Long   ' since this object was made

Private Sub Class_Initialize()
    Set mQueue = OpenQueue(ORDER_QUEUE, MQ_SEND_ACCESS)
End Sub

Private Sub Class_Terminate()
    mQueue.Close
    Debug.Print "Sent " & mSent & " orders"
End Sub

Public Property Get Sent() As Long
    Sent = mSent
End Property

Friend Sub Send(Details As Order, Optional ByVal Priority As Urgency = Routine)
    Dim msg As New MSMQMessage
    With msg
        .label = Details.Item
        .body = Details.Quantity
        .Priority = Priority
        .Delivery = MQMSG_DELIVERY_RECOVERABLE
        .Send DestinationQueue:=mQueue, Transaction:=MQ_NO_TRANSACTION
    End With
    mSent = mSent + 1
End Sub
