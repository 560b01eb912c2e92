//! The pure functions that the device headers provide.

macro_rules! intrinsics {
    ($($(#[$doc:meta])* $variant:ident = $name:literal,)*) => {
        /// Each is an overloaded function `accx::NAME`. Unless its comment says otherwise, it means what C's
        /// function of that name does, and its arguments and result share one type.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Intrinsic {
            $($(#[$doc])* $variant,)*
        }

        impl Intrinsic {
            pub const ALL: &[Intrinsic] = &[$(Intrinsic::$variant),*];

            pub fn name(self) -> &'static str {
                match self {
                    $(Intrinsic::$variant => $name,)*
                }
            }
        }
    };
}

impl Intrinsic {
    /// Whether its value depends on where it is evaluated, so that the host cannot evaluate it for a kernel.
    pub fn is_device_query(self) -> bool {
        matches!(self, Intrinsic::OnDevice | Intrinsic::TeamNumber | Intrinsic::TeamCount | Intrinsic::ThreadNumber)
    }

    /// Whether the device headers have it for the extended and quadruple types.
    pub fn takes_extended(self, is_complex: bool) -> bool {
        use Intrinsic::*;
        matches!(self, Imaginary | Conjugate)
            || !is_complex
                && (matches!(self, Abs | Min | Max | Sign | Dim | Sqrt | Floor | Ceil | Trunc | Round | Rint | Complex)
                    || matches!(self, Powi | Ldexp | Fraction | Exponent | IsNan | IsInfinite | IsFinite | SignBit))
    }
}

intrinsics! {
    /// Of an integer or a real; of a complex value it is real.
    Abs = "abs",
    /// Of two integers or reals; a NaN loses, as in `fmin`.
    Min = "min",
    Max = "max",
    /// The first argument's magnitude with the second's sign, for integers or reals.
    Sign = "sign",
    /// `x - y` if that is positive, else 0, for integers or reals.
    Dim = "dim",
    /// The remainder with the sign of the second argument, for integers or reals.
    Modulo = "modulo",
    Fmod = "fmod",
    Remainder = "remainder",
    /// Of two reals or two complex values.
    Pow = "pow",
    /// An integer, real or complex value to an integer power of any kind, by multiplication.
    Powi = "powi",
    /// This and the exponential, logarithm, trigonometric and hyperbolic functions also take complex values.
    Sqrt = "sqrt",
    /// `1 / sqrt(x)` to the hardware's accuracy.
    Rsqrt = "rsqrt",
    /// `sqrt(x)` to the hardware's accuracy, in single precision.
    RelaxedSqrt = "relaxed_sqrt",
    /// `x / y` for reals, without IEEE's care for the last bit and for special values.
    RelaxedDivide = "relaxed_divide",
    Cbrt = "cbrt",
    Exp = "exp",
    Exp2 = "exp2",
    Expm1 = "expm1",
    Log = "log",
    Log2 = "log2",
    Log10 = "log10",
    Log1p = "log1p",
    Logb = "logb",
    Sin = "sin",
    Cos = "cos",
    Tan = "tan",
    Asin = "asin",
    Acos = "acos",
    Atan = "atan",
    Atan2 = "atan2",
    Sinh = "sinh",
    Cosh = "cosh",
    Tanh = "tanh",
    Asinh = "asinh",
    Acosh = "acosh",
    Atanh = "atanh",
    Hypot = "hypot",
    Erf = "erf",
    Erfc = "erfc",
    ErfcScaled = "erfc_scaled",
    Gamma = "tgamma",
    LogGamma = "lgamma",
    /// Bessel functions; the order is an `I32`.
    BesselJ = "jn",
    BesselY = "yn",
    Fma = "fma",
    Floor = "floor",
    Ceil = "ceil",
    Trunc = "trunc",
    /// Halves round away from zero.
    Round = "round",
    /// Halves round to even.
    Rint = "rint",
    NextAfter = "nextafter",
    /// A real times two to the power of an `I32`.
    Ldexp = "ldexp",
    /// The two results of `frexp`; the exponent is an `I32`.
    Fraction = "fraction",
    Exponent = "exponent",
    /// Fortran's `spacing`.
    Spacing = "spacing",
    /// These four give a `Bool`.
    IsNan = "is_nan",
    IsInfinite = "is_infinite",
    IsFinite = "is_finite",
    SignBit = "sign_bit",
    /// A constant of the extended type, from its significand (`U64`) and its sign and exponent (`I32`).
    Extended = "extended_of",
    /// A constant of the quadruple type, from the low and the high half of its bits (`U64`).
    Quad = "quad_of",
    /// The descriptor of a contiguous allocatable, from its address and each dimension's lower bound and extent (`I64`).
    Describe = "describe",
    /// A complex value from two reals.
    Complex = "make_complex",
    /// Of a complex value; `Convert` gives the real part.
    Imaginary = "imag",
    Conjugate = "conj",
    /// These three count the bits of an integer, and give an `I32`.
    PopCount = "popcnt",
    LeadingZeros = "leadz",
    TrailingZeros = "trailz",
    /// Fortran's bit functions. Counts and positions are `I32`, and a shift may be as long as the width.
    Ishft = "ishft",
    Ishftc = "ishftc",
    Shifta = "shifta",
    Ibits = "ibits",
    /// The argument's bits as the expression's type, which has the same size.
    Reinterpret = "reinterpret",
    /// Whether two arrays, each named by an `Exists`, are known not to overlap. The `overlap-tests` pass removes it.
    AreApart = "are_apart",
    /// `acc_on_device`: takes an `acc_device_t` as `I32`, and gives a `Bool`.
    OnDevice = "on_device",
    /// OpenMP's queries, which take nothing and give an `I32`. The `team-queries` pass makes each team a gang with one
    /// thread, and removes `ThreadNumber`.
    TeamNumber = "team_number",
    TeamCount = "team_count",
    ThreadNumber = "thread_number",
}
