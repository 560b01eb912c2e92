C     Fixed form as old codes have it: blanks anywhere or nowhere, tabs,
C     sequence numbers, Hollerith text and names split between lines.
      PROGRAMOLD                                                        OLD00010
      IMPLICITDOUBLEPRECISION(A-H,O-Z)                                  OLD00020
      PARAMETER(N=1 0)
      DIMENSIONVALUES(N)
      CHARACTER*80TEXT
      CHARACTER*8 BANG
      SQUARE(X)=X* *2
C$ACC PARALLEL LOOP                                                     OLD00030
C     A comment between the lines of a directive.
C$ACC1COPYOUT(VALUES)                                                   OLD00040
      DO10I=1,N
      DO 10 I = 1. 5
      VAL
     $  UES(I)=SQUARE(DO10I)+1 000
     !  *I
      IF(I. EQ .3)GOTO1 0
	VALUES(I)=VALUES(I)
	1+1
 1 0  CONTINUE
      IF(VALUES(2).NE.2003.25D0)ERRORSTOP'SECOND'
      IF(VALUES(3).NE.3002.25D0)ERRORSTOP'THIRD'
      TEXT='A!
     +B'
      IF(TEXT(61:61).NE.'B')ERRORSTOP'PADDING'
      WRITE(BANG,20)
   20 FORMAT(4HA!'B)
      IF(BANG.NE.'A!''B')ERRORSTOP'HOLLERITH'
      PRINT'(A)','PASS'
      END
