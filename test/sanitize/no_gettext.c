/*
 * no_gettext.c
 *	  Preloaded after ASan, under which Debian's server hangs in bindtextdomain().
 */
#include <libintl.h>

char *
bindtextdomain(const char *domainname, const char *dirname)
{
	return (char *) dirname;
}

char *
textdomain(const char *domainname)
{
	return (char *) domainname;
}
