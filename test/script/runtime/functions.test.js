import { describe } from "mocha";
import { itEvaluates, table } from "../support.js";

describe("VB conversions", () => {
  itEvaluates(table`
    CInt(2.5) & CInt(3.5) & CInt(-0.5) => String 240
    CInt(32767.5) => error 6
    CLng(" 1,234.5 ") => Long 1234
    CLng("&HFF") => Long 255
    CDbl("(1e2)") => Double -100
    CDbl("") => error 13
    CLng(Null) => error 94
    CByte(True) => Byte 255
    CBool("false") => Boolean False
    CSng(1 / 3) => Single 0.3333333
    CCur(1.23456) => Currency 1.2346
    1E15 => Double 1E+15
    123456789012345 => Double 123456789012345
    0.0001 => Double 0.0001
    1 / 7000 => Double 0.000142857142857143
    1 / 70000 => Double 1.42857142857143E-05
    999999999999999.9 => Double 1E+15
    1.5E-20 => Double 1.5E-20
    0.1 + 0.2 => Double 0.3
    Hex(-1) & " " & Hex(CLng(-1)) => String FFFF FFFFFFFF
    Hex(-1072824317) => String C00E0003
    Oct(8) => String 10
    VarType(Array()) => Integer 8204
    TypeName(Array()) & TypeName(Nothing) & TypeName(New RegExp) => String Variant()NothingIRegExp2
    IsNumeric("1e3") And IsNumeric(Empty) And Not IsNumeric("1x") And Not IsNumeric("") => Boolean True
    SetLocale("de-de") => error 447
  `);
});

describe("VB maths", () => {
  itEvaluates(table`
    Int(-2.5) => Double -3
    Fix(-2.5) => Double -2
    Abs(-40000) => Long 40000
    Round(2.5) => Double 2
    Round(1.2345, 2) => Double 1.23
    Sgn(-0.1) => Integer -1
    Sqr(16) => Double 4
    Sqr(-1) => error 5
    Log(0) => error 5
    RGB(1, 2, 300) => Long 16712193
    Rnd => Single 0.7055475
    Rnd(0) => Single 0.7055475
    Rnd(-1) => Single 0.224007
    FormatNumber(-1234.567) => String -1,234.57
    FormatNumber(0.5, 1, False) => String .5
    FormatCurrency(-5) => String ($5.00)
    FormatPercent(0.145, 0) => String 15%
  `);
});

describe("VB strings", () => {
  itEvaluates(table`
    Len(12345) => Long 5
    Len(Null) => Null
    Left("abc", 5) & Right("abc", 0) & Right("abc", 2) => String abcbc
    Left("abc", -1) => error 5
    Left("abc") => error 450
    Left("abc", 1, 2) => error 450
    Mid("abcdef", 2, 3) & Mid("abcdef", 5) & Mid("abc", 1, Empty) => String bcdef
    "[" & Trim("  a" & vbTab & " ") & "]" = "[a" & vbTab & "]" => Boolean True
    UCase("straße é") => String STRAßE É
    InStr("abcabc", "c") => Long 3
    InStr(4, "abcabc", "C", vbTextCompare) => Long 6
    InStr("", "") => Long 0
    InStrRev("abcabc", "bc", 5) => Long 2
    Replace("a.A.a", "a", "$&", 1, 2, vbTextCompare) => String $&.$&.a
    Join(Array(1, 2), Empty) & Join(Array(3, 4)) & " " & FormatNumber(1.25, Empty) => String 123 4 1
    Replace("aa", "a", "b", 1, Empty) & Replace("aa", "a", "b", , 1) => String aaba
    Replace("abcabc", "b", "", 3) => String cac
    Join(Split("a,b,,c", ",", 3), "|") => String a|b|,c
    UBound(Split("")) => Long -1
    Join(Filter(Array("ab", "cd", "Ae"), "a", False, 1)) => String cd
    StrComp("a", "B") & StrComp("a", "B", 1) & StrComp("a", "A", 1) => String 1-10
    StrReverse("abc") & String(2, "xy") & String(2, 65) => String cbaxxAA
    Chr(128) & Asc(ChrW(&H20AC)) => String €128
    AscW(ChrW(&HD800&)) => Integer -10240
    Chr(256) => error 5
    LenB("ab") & AscB(MidB("ab", 3, 1)) & LenB(ChrB(1) & ChrB(2) & ChrB(3)) => String 4983
    Escape("a é€") & Unescape("%41") => String a%20%E9%u20ACA
  `);
});

describe("VB dates", () => {
  itEvaluates(table`
    CDate("2024-02-29 13:05") => Date 2/29/2024 1:05:00 PM
    CDate("29 Feb 2024") = CDate("February 29, 2024") => Boolean True
    CDate("13/1/99") => Date 1/13/1999
    CDate("12:30 am") => Date 12:30:00 AM
    CDate(-1.25) => Date 12/29/1899 6:00:00 AM
    CDate("2/30/2024") => error 13
    IsDate("25:00") Or IsDate("5") Or IsDate("") => Boolean False
    DateSerial(2024, 14, 0) => Date 1/31/2025
    DateSerial(10000, 1, 1) => error 5
    TimeSerial(12, 90, 0) => Date 1:30:00 PM
    DateAdd("m", 1, #1/31/2024 8:00#) => Date 2/29/2024 8:00:00 AM
    DateAdd("h", 1, #3/10/2024 1:30#) => Date 3/10/2024 2:30:00 AM
    DateAdd("x", 1, Now) => error 5
    DateDiff("h", #11/3/2024#, #11/4/2024#) => Long 24
    DateDiff("n", #1:00:59#, #1:01:00#) => Long 1
    DateDiff("yyyy", #12/31/2023#, #1/1/2024#) => Long 1
    DateDiff("w", #1/6/2024#, #1/7/2024#) & DateDiff("ww", #1/6/2024#, #1/7/2024#) => String 01
    DatePart("ww", #1/1/2021#, vbMonday, vbFirstFourDays) => Integer 53
    DatePart("q", #5/1/2024#) & " " & DatePart("y", #12/31/2024#) => String 2 366
    WeekdayName(Weekday(#1/1/2024#)) & MonthName(9, True) => String MondaySep
    Year(Null) => Null
    FormatDateTime(#1/2/2024 15:04:05#, vbLongDate) => String Tuesday, January 2, 2024
    FormatDateTime(#1/2/2024 5:04:05#, vbShortTime) => String 05:04
    DateValue("1/2/2024 15:04") & " " & TimeValue("1/2/2024 15:04") => String 1/2/2024 3:04:00 PM
  `);
});

describe("RegExp", () => {
  itEvaluates(
    table`
    pairs.Execute("a=1 B=2").Count => Long 2
    pairs.Execute("a=1 B=2")(1).FirstIndex => Long 4
    pairs.Execute("a=1 B=2")(1).SubMatches(0) => String B
    pairs.Execute("a=1")(0) & "" => String a=1
    pairs.Execute("a=1")(1) => error 5
    pairs.Replace("a=1", True) => String -1
    pairs.Replace("a=1 B=2", "$2:$1") => String 1:a 2:B
    pairs.Test("a=1") And pairs.Test("a=1") => Boolean True
    Pattern("^a.$").Test("a" & vbCr) => Boolean True
    Pattern("[.]\.").Test("ab") => Boolean False
    Pattern("(").Test("") => error 5020
  `,
    `Function Pattern(text) : Set Pattern = New RegExp : Pattern.Pattern = text : End Function
     Set pairs = Pattern("([a-z])=(\\d)") : pairs.Global = True : pairs.IgnoreCase = True`,
  );
});
