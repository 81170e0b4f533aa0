REM Sends one message:  send.vbs QUEUE BODY [/label:TEXT] [/priority:0-7]
set args = wscript.arguments
if args.unnamed.count <> 2 then
  wscript.echo "Usage: send.vbs QUEUE BODY [/label:TEXT] [/priority:0-7]"
  wscript.quit 2
end if

set qi = createobject("msmq.msmqqueueinfo")
qi.formatname = "direct=os:.\PRIVATE$\" & args.unnamed(0)
set q = qi.open(2, 0)

set m = createobject("msmq.msmqmessage")
m.body = args.unnamed(1) : m.delivery = 1
if args.named.exists("label") then m.label = args.named("label")
if args.named.exists("priority") then m.priority = cint(args.named("priority"))
m.send q
wscript.echo "Sent", len(m.body), "characters"
