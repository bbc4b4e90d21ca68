package sdkgen

func typeScript(*Model) []*File { return nil }
