C     Statement functions, DATA, common blocks in routines, external
C     procedures, shared labels and the old branches.
C     compiler-flags: -w
      PROGRAM LEGACY
      IMPLICIT DOUBLE PRECISION (A-H, O-Z)
      PARAMETER (N = 12, M = 5)
      COMMON /COEF/ SCALE, W(0:2), KMAX
      INTEGER*2 KIND2
      DIMENSION R(N, M, 2), FLAT(N*M*2)
      EQUIVALENCE (R, FLAT)
      EXTERNAL POLY
C$ACC ROUTINE(POLY) SEQ
C$ACC DECLARE CREATE(/COEF/)
      SQ(X) = X*X
      BLEND(X, K) = SQ(X + K) + SCALE
      SCALE = 0.5D0
      W(0) = 1
      W(1) = -2
      W(2) = 3
      KMAX = 2
      KIND2 = 7
C$ACC UPDATE DEVICE(/COEF/)
      DO 60 IP = 1, 2
      DO 60 J = 1, M
C$ACC PARALLEL LOOP IF(IP .EQ. 2) COPY(R)
      DO 60 I = 1, N
         R(I, J, IP) = BLEND(DBLE(I), J) + POLY(I*0.25D0) + KIND2
         IF (I - 6) 10, 60, 20
   10    GO TO (30, 40), MOD(I, 3)
   20    R(I, J, IP) = -R(I, J, IP)
   30    CALL TABLE(R(I, J, IP), I)
         GO TO 60
   40    DO 50 K = 1, 4
            IF (K .EQ. J) GO TO 50
            R(I, J, IP) = R(I, J, IP) + K
   50    CONTINUE
   60 CONTINUE
      DO 70 I = 1, N*M
   70 IF (FLAT(I) .NE. FLAT(I + N*M)) ERROR STOP 'DIFFERENT'
      CALL FOLD(FLAT, FLAT(N*M + 1), N, M)
      IF (ANY(FLAT(N + 1:N*M) .NE. 0)) ERROR STOP 'UNKNOWN SIZES'
      IF (FLAT(N) .NE. FLAT(N*M + N)) ERROR STOP 'A COLUMN TOO MANY'
      PRINT '(A)', 'PASS'
      END

C     Neither dummy says how large it is, so the loops do.
      SUBROUTINE FOLD(A, B, N, M)
      DOUBLE PRECISION A(N, *), B(1)
C$ACC PARALLEL LOOP
      DO 10 J = 2, M
      DO 10 I = 1, N
         K = I + (J - 1)*N
   10 A(I, J) = A(I, J) - B(K)
      END

      DOUBLE PRECISION FUNCTION POLY(X)
C$ACC ROUTINE SEQ
      IMPLICIT REAL*8 (A-H, O-Z)
      COMMON /COEF/ S, C(3), K
      POLY = 0
      DO 10 I = K + 1, 1, -1
   10 POLY = POLY*X + C(I)*S
      END

      SUBROUTINE TABLE(Y, I)
      DOUBLE PRECISION Y
      INTEGER STEPS(2, 3)
      SAVE STEPS
      DATA ((STEPS(J, K), K = 1, 3), J = 1, 2) /2*4, 1, 3*-2/
      DATA HALF /0.5/
      IF (I .GT. 9) GO TO 99
      Y = Y*HALF + STEPS(MOD(I, 2) + 1, MOD(I, 3) + 1)
   99 END
