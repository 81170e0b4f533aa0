' Sends each amount on the command line as one payment: all of them, or none.
Option Explicit

Dim info, queue, transaction, message, amount, total

Set info = CreateObject("MSMQ.MSMQQueueInfo")
info.PathName = ".\private$\payments"
Set queue = info.Open(MQ_SEND_ACCESS, MQ_DENY_NONE)
Set transaction = CreateObject("MSMQ.MSMQTransactionDispenser").BeginTransaction
Set message = CreateObject("MSMQ.MSMQMessage")

total = 0
For Each amount In WScript.Arguments
    If Not IsNumeric(amount) Then
        transaction.Abort
        WScript.Echo amount & " is not an amount; nothing was sent"
        WScript.Quit 1
    End If
    With message
        .Label = "Payment"
        .Body = "<payment amount=""" & FormatNumber(amount, 2, True, False, False) & """/>"
        .Send queue, transaction
    End With
    total = total + CDbl(amount)
Next

transaction.Commit
queue.Close
WScript.Echo "Paid " & FormatNumber(total, 2)
