VERSION 1.0 CLASS
BEGIN
  MultiUse = -1  'True
END
Attribute VB_Name = "Warehouse"
Attribute VB_Creatable = True
Attribute VB_PredeclaredId = False
Option Explicit

Private WithEvents mListener As OrderListener
Private mPicked As Long

Public Sub OpenDoors()
    Set mListener = New OrderListener
    mListener.Start
End Sub

Private Sub mListener_Received(ByVal Item As String, ByVal Quantity As Long)
    mPicked = mPicked + Quantity
    Debug.Print "Picking " & Format$(Quantity, "#,##0") & " " & Item
End Sub

Private Sub mListener_Idle()
    Debug.Print "Picked " & mPicked & " in all"
    Finished = True
End Sub
