// Text
export const vbCr = "\r";
export const vbLf = "\n";
export const vbCrLf = "\r\n";
export const vbNewLine = "\r\n";
export const vbTab = "\t";
export const vbVerticalTab = "\v";
export const vbFormFeed = "\f";
export const vbNullChar = "\0";
export const vbNullString = "";
export const vbBinaryCompare = 0;
export const vbTextCompare = 1;
export const vbDatabaseCompare = 2;

// Errors and tristates
export const vbObjectError = -0x7ffc0000;
export const vbTrue = -1;
export const vbFalse = 0;
export const vbUseDefault = -2;

// VarType
export const vbEmpty = 0;
export const vbNull = 1;
export const vbInteger = 2;
export const vbLong = 3;
export const vbSingle = 4;
export const vbDouble = 5;
export const vbCurrency = 6;
export const vbDate = 7;
export const vbString = 8;
export const vbObject = 9;
export const vbError = 10;
export const vbBoolean = 11;
export const vbVariant = 12;
export const vbDataObject = 13;
export const vbDecimal = 14;
export const vbByte = 17;
export const vbArray = 8192;

// Dates
export const vbUseSystem = 0;
export const vbUseSystemDayOfWeek = 0;
export const vbSunday = 1;
export const vbMonday = 2;
export const vbTuesday = 3;
export const vbWednesday = 4;
export const vbThursday = 5;
export const vbFriday = 6;
export const vbSaturday = 7;
export const vbFirstJan1 = 1;
export const vbFirstFourDays = 2;
export const vbFirstFullWeek = 3;
export const vbGeneralDate = 0;
export const vbLongDate = 1;
export const vbShortDate = 2;
export const vbLongTime = 3;
export const vbShortTime = 4;

// MsgBox
export const vbOKOnly = 0;
export const vbOKCancel = 1;
export const vbAbortRetryIgnore = 2;
export const vbYesNoCancel = 3;
export const vbYesNo = 4;
export const vbRetryCancel = 5;
export const vbCritical = 16;
export const vbQuestion = 32;
export const vbExclamation = 48;
export const vbInformation = 64;
export const vbDefaultButton1 = 0;
export const vbDefaultButton2 = 256;
export const vbDefaultButton3 = 512;
export const vbDefaultButton4 = 768;
export const vbApplicationModal = 0;
export const vbSystemModal = 4096;
export const vbMsgBoxHelpButton = 0x4000;
export const vbMsgBoxSetForeground = 0x10000;
export const vbMsgBoxRight = 0x80000;
export const vbMsgBoxRtlReading = 0x100000;
export const vbOK = 1;
export const vbCancel = 2;
export const vbAbort = 3;
export const vbRetry = 4;
export const vbIgnore = 5;
export const vbYes = 6;
export const vbNo = 7;

// Colours
export const vbBlack = 0;
export const vbRed = 0xff;
export const vbGreen = 0xff00;
export const vbYellow = 0xffff;
export const vbBlue = 0xff0000;
export const vbMagenta = 0xff00ff;
export const vbCyan = 0xffff00;
export const vbWhite = 0xffffff;
