C     Directives count if they are indented or pass column 72, and
C     sequence numbers are still dropped. Needs separate device memory.
      PROGRAM COLUMN
      INTEGER A(8), B(8), C(8), I
      A = 0
      B = 0
      C = 0
      !$acc parallel loop copy(a)
      !$acc& copyin(b) &
      !$acc  copyin(c)
      DO I = 1, 8
        A(I) = A(I) + 1
        B(I) = 1
        C(I) = 1
      END DO
C$ACC PARALLEL LOOP COPY(A)                                         COPYIN(B) COPYIN(C)
      DO I = 1, 8
        A(I) = A(I) + 1
        B(I) = 1
        C(I) = 1
      END DO
C$ACC PARALLEL LOOP COPY(A) COPYIN(B,                                   MAIN0010
C$ACC+C)                                                                SEQ
C$ACC+VECTOR_LENGTH(32)                                                 MAIN30
      DO I = 2, 8
        A(I) = A(I) + A(I-1)
        B(I) = 1
        C(I) = 1
      END DO
      IF (A(8) .NE. 16 .OR. SUM(B + C) .NE. 0) STOP 1
      PRINT '(A)', 'PASS'
      END
