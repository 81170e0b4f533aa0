' Sends each line of a file to "orders", as  label;body
Option Explicit

Class Sender
    Private queue, sent

    Private Sub Class_Initialize
        Dim info
        Set info = CreateObject("MSMQ.MSMQQueueInfo")
        info.PathName = ".\private$\orders"
        Set queue = info.Open(2, 0)
        sent = 0
    End Sub

    Public Property Get Count
        Count = sent
    End Property

    Public Sub Send(label, body)
        Dim message
        Set message = CreateObject("MSMQ.MSMQMessage")
        message.Label = Trim(label)
        message.Body = Trim(body)
        message.Send queue
        sent = sent + 1
    End Sub
End Class

Const ForReading = 1

Dim files, input, orders, fields

Set files = CreateObject("Scripting.FileSystemObject")
Set input = files.OpenTextFile(WScript.Arguments(0), ForReading)
Set orders = New Sender
Do While Not input.AtEndOfStream
    fields = Split(input.ReadLine, ";", 2)
    If UBound(fields) = 1 Then orders.Send fields(0), fields(1)
Loop
input.Close
WScript.Echo "Imported " & orders.Count & " order(s) from " & files.GetFileName(WScript.Arguments(0))
