#define DEVICEVAR present
