C     Past column 72, B2 may be a name or a sequence number.
      INTEGER A(8), B2(8)
C$ACC DATA COPY(A,                                                      B2 ! expect-error: syntax
C$ACC+)
      A = B2
C$ACC END DATA
      END
