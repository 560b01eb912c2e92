enum tone { soft, loud };
struct box { char mark; int head, v[96]; };
struct pair { int x, y; };
struct list { int head, v[]; };
struct bits { int low : 3; };
