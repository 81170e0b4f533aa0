Attribute VB_Name = "Startup"
' Sends three orders, then picks them as they arrive, the most urgent first.
Option Explicit

Public Finished As Boolean

Private Function NewOrder(ByVal Item As String, ByVal Quantity As Long) As Order
    NewOrder.Item = Item
    NewOrder.Quantity = Quantity
End Function

Private Sub PlaceOrders()
    Dim sender As OrderSender
    Set sender = New OrderSender
    sender.Send NewOrder("bolts", 1200)
    sender.Send NewOrder("nuts", 800)
    sender.Send NewOrder("washers", 5), Priority:=Rush
End Sub

Public Sub Main()
    Dim depot As New Warehouse
    PlaceOrders
    depot.OpenDoors
    Do Until Finished
        DoEvents
    Loop
End Sub
