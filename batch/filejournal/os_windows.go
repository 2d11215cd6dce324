package filejournal

import (
	"io/fs"
	"os"

	"golang.org/x/sys/windows"
)

// checkOwner passes: an administrator's files belong to a group.
func checkOwner(fs.FileInfo) error { return nil }

// makePrivate replaces the access list that the file has inherited by one for this user alone.
func makePrivate(f *os.File) error {
	user, err := windows.GetCurrentProcessToken().GetTokenUser()
	if err != nil {
		return err
	}
	descriptor, err := windows.SecurityDescriptorFromString("D:P(A;;FA;;;" + user.User.Sid.String() + ")")
	if err != nil {
		return err
	}
	list, _, err := descriptor.DACL()
	if err != nil {
		return err
	}
	const what = windows.DACL_SECURITY_INFORMATION | windows.PROTECTED_DACL_SECURITY_INFORMATION
	return os.NewSyscallError("SetNamedSecurityInfo", windows.SetNamedSecurityInfo(f.Name(), windows.SE_FILE_OBJECT, what, nil, nil, list, nil))
}

// syncFolder does nothing: Windows flushes a file's entry with the file.
func syncFolder(*os.Root) error { return nil }
